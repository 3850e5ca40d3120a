// A file of runs of bytes that are read back in small parts, and whose spent room is used again.
//
// A merge writes its records by rank while it reads those by hash. Putting the ones where the
// others were halves the disk that it needs, and spares the system from finding and clearing new
// pages. So a run's addresses are its own for good, and a table says where each page of them lies
// in the file.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {

// All methods are safe from any thread.
class SpillFile {
 public:
  // `open` returns a descriptor, and is called at most once, before the first run is written.
  explicit SpillFile(std::function<int()> open) : open_(std::move(open)) {}

  // Returns the run's address.
  uint64_t append(ByteView run);
  void read(uint64_t address, std::span<uint8_t> out) const;

  // These bytes will not be read again.
  void discard(uint64_t address, size_t size);
  // No more runs will come, so spent room goes back to the file system.
  void stop_reusing() { reusing_ = false; }

  bool in_use() const { return descriptor_ >= 0; }

 private:
  static constexpr size_t kPageBytes = size_t{128} << 10;

  struct Page {
    uint32_t place;  // in the file, counted in pages
    uint32_t unspent_bytes;
  };

  // Calls visit(page's number, offset in it, size) for each page's share of some bytes.
  template <class Visit>
  static void each_share(uint64_t address, size_t size, Visit visit);
  uint64_t offset_of(size_t page) const;

  std::function<int()> open_;
  std::atomic<int> descriptor_ = -1;
  std::atomic<bool> reusing_ = true;
  std::mutex opening_;
  mutable std::mutex mutex_;
  std::vector<Page> pages_;
  std::vector<uint32_t> free_places_;
  uint32_t places_ = 0;
};

}  // namespace lexcount
