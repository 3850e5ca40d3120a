// Files by path, in the fewest system calls.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace lexcount {

struct FileStatus {
  int64_t size = -1;  // -1 for all but regular files
  int64_t device = 0;
  int64_t inode = 0;  // 0 where it is unknown
};

// Keeps the last file's folder open, so that its neighbours' paths need not be walked again.
class FileAccess {
 public:
  FileAccess() = default;
  FileAccess(const FileAccess&) = delete;
  FileAccess& operator=(const FileAccess&) = delete;
  ~FileAccess();

  FileStatus status(const char* path);
  // Whether the file filled `out` exactly.
  bool read(const char* path, std::span<char> out);

 private:
  const char* enter_folder(const char* path);

  std::string folder_;
  [[maybe_unused]] int descriptor_ = -1;
};

}  // namespace lexcount
