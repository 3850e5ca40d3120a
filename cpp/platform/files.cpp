#include "platform/files.hpp"

#ifdef _WIN32

#include <filesystem>
#include <fstream>

namespace lexcount {

static std::filesystem::path from_utf8(const char* path) {
  return reinterpret_cast<const char8_t*>(path);
}

FileAccess::~FileAccess() = default;

FileStatus FileAccess::status(const char* path) {
  std::error_code error;
  const std::filesystem::directory_entry entry(from_utf8(path), error);
  return {entry.is_regular_file(error) ? static_cast<int64_t>(entry.file_size(error)) : -1};
}

bool FileAccess::read(const char* path, std::span<char> out) {
  std::ifstream file(from_utf8(path), std::ios::binary);
  return file.read(out.data(), out.size()).good() &&
         file.peek() == std::ifstream::traits_type::eof();
}

}  // namespace lexcount

#else

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <string_view>

namespace lexcount {

FileAccess::~FileAccess() {
  if (descriptor_ >= 0) close(descriptor_);
}

// Returns the name to use with `descriptor_`: the whole path, if its folder will not open.
const char* FileAccess::enter_folder(const char* path) {
  const std::string_view whole(path);
  const std::string_view folder = whole.substr(0, whole.rfind('/') + 1);
  if (descriptor_ == -1 || folder != folder_) {
    if (descriptor_ >= 0) close(descriptor_);
    folder_ = folder;
    descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0) descriptor_ = AT_FDCWD;
  }
  return descriptor_ == AT_FDCWD ? path : path + folder.size();
}

FileStatus FileAccess::status(const char* path) {
  const char* name = enter_folder(path);
  struct stat status;
  const bool regular = fstatat(descriptor_, name, &status, 0) == 0 && S_ISREG(status.st_mode);
  if (!regular) return {};
  return {status.st_size, static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino)};
}

bool FileAccess::read(const char* path, std::span<char> out) {
  const char* name = enter_folder(path);
  const int file = openat(descriptor_, name, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char beyond;  // a file that was replaced by a longer one reaches it
  const iovec parts[] = {{out.data(), out.size()}, {&beyond, 1}};
  const bool filled = readv(file, parts, 2) == static_cast<ssize_t>(out.size());
  close(file);
  return filled;
}

}  // namespace lexcount

#endif
