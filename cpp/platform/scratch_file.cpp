#include "platform/scratch_file.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#ifdef _WIN32
#include <io.h>

#include <mutex>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace lexcount {
namespace {

#ifdef _WIN32
std::mutex file_position;

int64_t pwrite(int descriptor, const void* data, size_t size, int64_t offset) {
  const std::lock_guard lock(file_position);
  if (_lseeki64(descriptor, offset, SEEK_SET) < 0) return -1;
  return _write(descriptor, data, static_cast<unsigned>(size));
}

int64_t pread(int descriptor, void* data, size_t size, int64_t offset) {
  const std::lock_guard lock(file_position);
  if (_lseeki64(descriptor, offset, SEEK_SET) < 0) return -1;
  return _read(descriptor, data, static_cast<unsigned>(size));
}
#endif

template <class Byte, class Transfer>
void transfer_all(Transfer transfer, int descriptor, uint64_t offset, Byte* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const int64_t moved = transfer(descriptor, data + done, std::min<size_t>(size - done, 1 << 30),
                                   static_cast<int64_t>(offset + done));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) throw std::system_error(moved < 0 ? errno : EIO, std::generic_category());
    done += static_cast<size_t>(moved);
  }
}

}  // namespace

void write_at(int descriptor, uint64_t offset, const void* data, size_t size) {
  transfer_all(pwrite, descriptor, offset, static_cast<const char*>(data), size);
}

void read_at(int descriptor, uint64_t offset, void* data, size_t size) {
  transfer_all(pread, descriptor, offset, static_cast<char*>(data), size);
}

void discard_at([[maybe_unused]] int descriptor, [[maybe_unused]] uint64_t offset,
                [[maybe_unused]] uint64_t size) {
#ifdef __linux__
  fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
#endif
}

}  // namespace lexcount
