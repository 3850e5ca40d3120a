// Where a record belongs: its first position in the text, and its range of ranks in the table.
#pragma once

#include <span>
#include <vector>

#include "merge/records.hpp"

namespace lexcount {

class Placement {
 public:
  void add_batch(uint32_t group, Place place, uint64_t tokens) {
    batches_.push_back({group, place, tokens});
  }

  // Once all batches are known. Returns the number of groups.
  size_t add_up_batches();
  uint64_t position_of(const Record& record, size_t& batch) const;
  uint64_t coarse_rank(const Record& row, uint64_t position) const;

  // Makes `count` ranges that hold equal shares of a sample of coarse ranks.
  void choose_ranges(std::vector<uint64_t> sample, size_t count);
  size_t ranges() const { return splitters_.size() + 1; }
  void place(std::span<Record> rows, uint32_t* range_of) const;

 private:
  struct Batch {
    uint32_t group;
    Place place;
    uint64_t start;  // its size until they are added up
  };
  std::vector<Batch> batches_;
  std::vector<size_t> group_starts_;  // where each group's batches begin, and the last one's end
  unsigned position_shift_ = 0;
  std::vector<uint64_t> splitters_;
};

}  // namespace lexcount
