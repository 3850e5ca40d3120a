// Files by path, in the fewest system calls.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace lexcount {

// Keeps the last file's folder open, so that its neighbours' paths need not be walked again.
class FileAccess {
 public:
  FileAccess() = default;
  FileAccess(const FileAccess&) = delete;
  FileAccess& operator=(const FileAccess&) = delete;
  ~FileAccess();

  // The size of a regular file, else -1.
  int64_t size(const char* path);
  // Whether the start of the file filled `out`.
  bool read(const char* path, std::span<char> out);

 private:
  const char* enter_folder(const char* path);

  std::string folder_;
  [[maybe_unused]] int descriptor_ = -1;
};

}  // namespace lexcount
