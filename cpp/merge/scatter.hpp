// Records on their way from one thread to the shared `Bins`.
#pragma once

#include <vector>

#include "merge/records.hpp"
#include "support/buffer.hpp"

namespace lexcount {

class Scatter {
 public:
  explicit Scatter(size_t bins, size_t full_bytes = kFullBytes)
      : bin_sizes_(bins), full_bytes_(std::max(full_bytes, kFullBytes)) {}

  void add(size_t bin, const Record& record) {
    packed_.reserve(packed_.size() + record.spelling.size() + Record::kMaxOverhead);
    uint8_t *begin = packed_.end(), *end = record.pack(begin);
    packed_.set_end(end);
    entries_.push_back({static_cast<uint32_t>(bin), static_cast<uint32_t>(end - begin)});
    bin_sizes_[bin] += static_cast<size_t>(end - begin);
  }

  size_t bins() const { return bin_sizes_.size(); }
  size_t bytes() const { return packed_.size(); }
  size_t bytes_in(size_t bin) const { return bin_sizes_[bin]; }
  bool full() const { return bytes() >= full_bytes_; }

  // The gap that follows each bin's records, since they are copied and read with overruns.
  static constexpr size_t kGap = 32;

  // Moves the records to one block, bin after bin.
  Buffer<uint8_t> drain() {
    size_t size = 0;
    for (size_t& next : bin_sizes_) size += next ? std::exchange(next, size) + kGap : 0;
    Buffer<uint8_t> sorted(size);
    const uint8_t* from = packed_.data();
    for (const Entry& entry : entries_) {
      copy_overrunning({from, entry.size}, &sorted[bin_sizes_[entry.bin]]);
      bin_sizes_[entry.bin] += entry.size;
      from += entry.size;
    }
    packed_.clear();
    entries_.clear();
    std::fill(bin_sizes_.begin(), bin_sizes_.end(), 0);
    return sorted;
  }

 private:
  static constexpr size_t kFullBytes = size_t{1} << 20;

  struct Entry {
    uint32_t bin, size;
  };
  Buffer<uint8_t> packed_;
  Buffer<Entry> entries_;
  std::vector<size_t> bin_sizes_;
  size_t full_bytes_;
};

}  // namespace lexcount
