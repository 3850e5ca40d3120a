#include "sources/small_files.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "sources/lines.hpp"
#include "sources/validation.hpp"

namespace lexcount {
namespace {

// Takes the first path off `paths`, or gives null.
const char* next_path(std::string_view& paths) {
  const size_t length = paths.find('\0');
  if (length == paths.npos) return nullptr;
  const char* path = paths.data();
  paths.remove_prefix(length + 1);
  return path;
}

bool is_suspect(std::string_view text, const Suspicions& suspicions) {
  const auto opens = [&](const std::string& opening) { return text.starts_with(opening); };
  return text.find('\0') != text.npos || std::ranges::any_of(suspicions.openings, opens) ||
         (suspicions.gutenberg && find_gutenberg_hint(text, 0) != text.npos) ||
         (suspicions.invalid_utf8 && find_invalid_utf8(text) != text.npos);
}

}  // namespace

std::vector<int64_t> file_sizes(std::string_view paths) {
  FileAccess files;
  std::vector<int64_t> sizes;
  while (const char* path = next_path(paths)) sizes.push_back(files.size(path));
  return sizes;
}

std::vector<int64_t> read_small_files(std::string_view paths, std::span<const int64_t> sizes,
                                      const Suspicions& suspicions, bool raw, std::span<char> out) {
  FileAccess files;
  std::vector<int64_t> offsets{0};
  for (const size_t size : sizes) {
    const char* path = next_path(paths);
    // Files of the kernel, as in /proc, claim to be empty and are not.
    if (!path || size == 0 || size > out.size() || !files.read(path, out.first(size))) break;
    std::string_view text(out.data(), size);
    if (is_suspect(text, suspicions)) break;
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    const size_t kept = raw ? size : translate_newlines(text, out.data());
    out = out.subspan(kept);
    offsets.push_back(offsets.back() + kept);
  }
  return offsets;
}

}  // namespace lexcount
