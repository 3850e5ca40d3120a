// Adds up the records that share a group and spelling.
#pragma once

#include <vector>

#include "count/key_table.hpp"
#include "merge/bins.hpp"

namespace lexcount {

class Combiner {
 public:
  static constexpr size_t kBatch = 512;

  Combiner(const Kernel& kernel, size_t memory_bytes)
      : keys_(kernel), memory_bytes_(memory_bytes) {}

  // Calls `visit` with the sums, up to kBatch at a time. Blocks too large for memory take several
  // passes, each over the keys of one share of hashes.
  template <class Visit>
  void combine(const BlockStore& store, const std::vector<Block>& blocks, Visit visit) {
    constexpr size_t kGrowthWhenUnpacked = 6;
    size_t bytes = 0;
    for (const Block& block : blocks) bytes += block.size;
    const size_t passes = bytes * kGrowthWhenUnpacked / memory_bytes_ + 1;
    for (size_t pass = 0; pass < passes && bytes > 0; ++pass) {
      keys_.clear();
      sums_.resize(1);
      for (const Block& block : blocks) add(store.read(block, scratch_), pass, passes);
      for (uint32_t first = 1; first < keys_.limit(); first += kBatch) {
        records_.resize(std::min<size_t>(kBatch, keys_.limit() - first));
        for (uint32_t i = 0; i < records_.size(); ++i)
          records_[i].set(keys_[first + i], sums_[first + i]);
        visit(std::span<Record>(records_));
      }
    }
  }

 private:
  void add(ByteView block, size_t pass, size_t passes) {
    uint32_t begins[kBatch], ends[kBatch], numbers[kBatch];
    for (const uint8_t *p = block.data(), *end = p + block.size(); p < end;) {
      const uint8_t* base = p;
      size_t count = 0;
      for (Record record; p < end && count < kBatch && p - base < 1 << 30;) {
        const ByteView key = record.unpack(p);
        if (passes > 1 && hash_bytes(key.data(), key.size(), ~hash_seed()) % passes != pass)
          continue;
        begins[count] = static_cast<uint32_t>(key.data() - base);
        ends[count] = begins[count] + static_cast<uint32_t>(key.size());
        tallies_[count++] = record.tally;
      }
      keys_.intern(base, {begins, ends, count}, numbers);
      for (size_t i = 0; i < count; ++i) {
        numbers[i] == sums_.size() ? sums_.push_back(tallies_[i])
                                   : sums_[numbers[i]].add(tallies_[i]);
      }
    }
  }

  KeyTable keys_;
  size_t memory_bytes_;
  Buffer<Tally> sums_, tallies_{kBatch};
  Buffer<Record> records_;
  Buffer<uint8_t> scratch_;
};

}  // namespace lexcount
