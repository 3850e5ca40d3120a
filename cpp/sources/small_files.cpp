#include "sources/small_files.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>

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

class Prefixes {
 public:
  explicit Prefixes(std::span<const std::string> prefixes) : prefixes_(prefixes) {
    for (const std::string& prefix : prefixes) first_bytes_.set(static_cast<uint8_t>(prefix[0]));
  }

  bool open(std::string_view text) const {
    const auto opens = [&](const std::string& prefix) { return text.starts_with(prefix); };
    return !text.empty() && first_bytes_[static_cast<uint8_t>(text[0])] &&
           std::ranges::any_of(prefixes_, opens);
  }

 private:
  std::span<const std::string> prefixes_;
  std::bitset<256> first_bytes_;
};

// Whether its second and third lines end in digits, as those of a frequency list do.
bool has_numbered_lines(std::string_view text, size_t second_line) {
  for (size_t start = second_line, lines = 0; lines < 2; ++lines) {
    if (start >= text.size()) return false;
    const size_t next = std::min(find_line_start(text, start + 1), text.size());
    const size_t last = text.find_last_not_of(" \t\r\n\"", next - 1);
    if (last == text.npos || text[last] < '0' || text[last] > '9') return false;
    start = next;
  }
  return true;
}

bool is_doubtful(std::string_view text, const Prefixes& openings) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\v\f"), text.size()));
  const size_t second_line = find_line_start(text, 1);
  return openings.open(text) || (second_line < text.size() && text[second_line] == '{') ||
         has_numbered_lines(text, second_line);
}

}  // namespace

std::vector<int64_t> file_statuses(std::string_view paths) {
  FileAccess files;
  std::vector<int64_t> statuses;
  while (const char* path = next_path(paths)) {
    const FileStatus status = files.status(path);
    statuses.insert(statuses.end(), {status.size, status.device, status.inode});
  }
  return statuses;
}

void read_small_files(std::string_view paths, std::span<const int64_t> sizes, std::span<char> out) {
  FileAccess files;
  for (const size_t size : sizes) {
    const char* path = next_path(paths);
    if (!path || size > out.size()) break;
    if (!files.read(path, out.first(size))) std::ranges::fill(out.first(size), '\0');
    out = out.subspan(size);
  }
}

Screened screen_texts(std::span<char> data, std::span<const int64_t> sizes,
                      const Suspicions& suspicions, bool raw) {
  const Prefixes signatures(suspicions.signatures), openings(suspicions.openings);
  Screened screened{{0}, {}, {}};
  std::string_view rest(data.data(), data.size());
  for (const size_t size : sizes) {
    const std::string_view file = rest.substr(0, size);
    rest.remove_prefix(file.size());
    const auto index = static_cast<int64_t>(screened.offsets.size() - 1);
    char* out = data.data() + screened.offsets.back();
    size_t kept = 0;
    if (file.find('\0') != file.npos || signatures.open(file) ||
        (suspicions.gutenberg && find_gutenberg_hint(file, 0) != file.npos) ||
        (suspicions.invalid_utf8 && find_invalid_utf8(file) != file.npos)) {
      screened.unusual.push_back(index);
    } else if (!file.empty()) {
      const auto text = file.substr(file.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
      if (is_doubtful(text, openings)) screened.doubtful.push_back(index);
      if (raw) std::memmove(out, file.data(), file.size());
      kept = raw ? file.size() : translate_newlines(text, out);
    }
    screened.offsets.push_back(screened.offsets.back() + static_cast<int64_t>(kept));
  }
  return screened;
}

}  // namespace lexcount
