// Adds up the records that share a group and spelling.
#pragma once

#include <vector>

#include "count/key_table.hpp"
#include "merge/bins.hpp"

namespace lexcount {

// Where a KeyTable expects to find its keys, most keys here are new. So each slot holds part of the
// hash, and a new key costs one load that was asked for long before.
class Combiner {
 public:
  static constexpr size_t kBatch = 256;

  explicit Combiner(size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  // Calls `visit` with the sums, up to kBatch at a time. Blocks too large for memory take several
  // passes, each over the keys of one share of hashes.
  template <class Visit>
  void combine(const BlockStore& store, const std::vector<Block>& blocks, Visit visit) {
    constexpr size_t kGrowthWhenUnpacked = 6, kMostAPass = size_t{1} << 30;
    size_t bytes = 0;
    for (const Block& block : blocks) bytes += block.size;
    const size_t passes = bytes * kGrowthWhenUnpacked / std::min(memory_bytes_, kMostAPass) + 1;
    for (size_t pass = 0; pass < passes && bytes > 0; ++pass) {
      clear(bytes / passes);
      for (const Block& block : blocks) add(store.read(block, scratch_), pass, passes);
      for (size_t first = 0; first < sums_.size(); first += kBatch) {
        records_.resize(std::min(kBatch, sums_.size() - first));
        for (size_t i = 0; i < records_.size(); ++i)
          records_[i].set(key_of(sums_[first + i]), sums_[first + i].tally);
        visit(std::span<Record>(records_));
      }
    }
  }

 private:
  struct Sum {
    Tally tally;
    uint32_t key_start, key_size;
  };
  struct Slot {
    uint32_t hash, sum;  // the sum's index plus one, or 0 if the slot is empty
  };
  struct Pending {
    ByteView key;
    uint32_t hash;
    Tally tally;
  };

  ByteView key_of(const Sum& sum) const { return {keys_.data() + sum.key_start, sum.key_size}; }
  void clear(size_t bytes_to_come);
  void add(ByteView block, size_t pass, size_t passes);
  void add(std::span<const Pending> batch);
  void grow();

  size_t memory_bytes_;
  Buffer<Slot> slots_;
  Buffer<Sum> sums_;
  Buffer<uint8_t> keys_, scratch_;
  Buffer<Pending> pending_{kBatch};
  Buffer<Record> records_;
};

}  // namespace lexcount
