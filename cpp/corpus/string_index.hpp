// Finds the rows of a table by their spellings, which it does not copy.
#pragma once

#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

class StringIndex {
 public:
  static constexpr uint32_t kMissing = UINT32_MAX;

  // The strings must outlive the index.
  explicit StringIndex(const Strings& strings);

  // Where `rows[i]` is kMissing and query i is in the table, sets it to `first_row` plus the first
  // row with that spelling. Threads may call this at once.
  void find(const Strings& queries, uint32_t first_row, std::span<uint32_t> rows) const;

 private:
  struct Slot {
    uint32_t tag, number;  // the upper half of the hash, and the row plus one
  };

  // The slot that holds this string, or else the empty one where it belongs.
  size_t probe(ByteView string, uint64_t hash) const;

  Strings strings_;
  Buffer<Slot> slots_;
};

}  // namespace lexcount
