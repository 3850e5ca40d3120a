// Rank order, and the columns of the finished table.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "merge/bins.hpp"

namespace lexcount {

// Groups in turn; within each, by falling count and then by first position.
struct Rank {
  uint64_t group, rarity, first;

  static Rank of(const Record& resolved) {
    return {resolved.group, ~resolved.tally.count, resolved.tally.first.offset};
  }
};

struct Extent {
  uint64_t rows = 0, spelling_bytes = 0;

  void operator+=(const Extent& other) {
    rows += other.rows;
    spelling_bytes += other.spelling_bytes;
  }
};

// Byte offsets of the columns in one block, which starts out zeroed. All but the spellings are
// 64-bit; `offsets` has one entry more than there are rows.
struct TableLayout {
  uint64_t rows = 0, counts = 0, first_positions = 0, offsets = 0, documents = 0, spellings = 0,
           size = 0;

  TableLayout() = default;
  TableLayout(Extent total, bool with_documents)
      : rows(total.rows),
        first_positions(8 * rows),
        offsets(16 * rows),
        documents(24 * rows + 8),
        spellings(documents + (with_documents ? 8 * rows : 0)),
        size(spellings + total.spelling_bytes) {}
};

// Writes bytes at an offset of that block, be it memory or a file.
using TableSink = std::function<void(uint64_t offset, const void* data, size_t size)>;

// Sorts one range of rows, and writes them where they belong.
class RangeWriter {
 public:
  void write(const BlockStore& store, const std::vector<Block>& blocks, const TableLayout& layout,
             Extent start, const TableSink& sink);

  // Adds the rows that were last written to the totals of their groups.
  void count_groups(std::span<std::atomic<int64_t>> rows_by_group) const;

  // About how much memory a row needs here.
  static size_t bytes_for(const Record& record) { return 96 + 2 * record.spelling.size(); }

 private:
  struct Sorted {
    uint64_t key;
    const uint8_t* record;  // rows stay packed, which keeps them in cache
  };

  Record record_at(size_t i) const;
  void sort_by_keys(uint64_t differing_bits);

  Buffer<uint8_t> packed_, scratch_, spellings_;
  Buffer<Sorted> order_, spare_;
  Buffer<uint64_t> columns_;
};

}  // namespace lexcount
