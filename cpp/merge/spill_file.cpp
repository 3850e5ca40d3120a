#include "merge/spill_file.hpp"

#include <algorithm>
#include <utility>

#include "platform/scratch_file.hpp"

namespace lexcount {

template <class Visit>
void SpillFile::each_share(uint64_t address, size_t size, Visit visit) {
  for (const uint64_t end = address + size; address < end;) {
    const size_t offset = address % kPageBytes;
    const size_t share = std::min<size_t>(kPageBytes - offset, end - address);
    visit(address / kPageBytes, offset, share);
    address += share;
  }
}

uint64_t SpillFile::offset_of(size_t page) const {
  const std::lock_guard lock(mutex_);
  return uint64_t{pages_.at(page).place} * kPageBytes;
}

uint64_t SpillFile::append(ByteView run) {
  if (const std::lock_guard lock(opening_); descriptor_ < 0) descriptor_ = open_();
  uint64_t address = 0;
  {
    const std::lock_guard lock(mutex_);
    address = uint64_t{pages_.size()} * kPageBytes;
    each_share(address, run.size(), [&](size_t, size_t, size_t size) {
      if (free_places_.empty()) free_places_.push_back(places_++);
      pages_.push_back({free_places_.back(), static_cast<uint32_t>(size)});
      free_places_.pop_back();
    });
  }
  const uint8_t* next = run.data();
  each_share(address, run.size(), [&](size_t page, size_t, size_t size) {
    write_at(descriptor_, offset_of(page), std::exchange(next, next + size), size);
  });
  return address;
}

void SpillFile::read(uint64_t address, std::span<uint8_t> out) const {
  uint8_t* next = out.data();
  each_share(address, out.size(), [&](size_t page, size_t offset, size_t size) {
    read_at(descriptor_, offset_of(page) + offset, std::exchange(next, next + size), size);
  });
}

void SpillFile::discard(uint64_t address, size_t size) {
  each_share(address, size, [&](size_t number, size_t, size_t share) {
    std::unique_lock lock(mutex_);
    pages_.at(number).unspent_bytes -= static_cast<uint32_t>(share);
    const Page page = pages_[number];
    if (page.unspent_bytes > 0) return;
    if (reusing_) return free_places_.push_back(page.place);
    lock.unlock();
    discard_at(descriptor_, uint64_t{page.place} * kPageBytes, kPageBytes);
  });
}

}  // namespace lexcount
