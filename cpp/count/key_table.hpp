// Numbers byte strings in the order of their first sight.
#pragma once

#include <cstdint>

#include "simd/kernel.hpp"
#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// A list of pieces under construction.
class PieceList {
 public:
  void clear() {
    begins_.clear();
    ends_.clear();
  }
  void add(size_t begin, size_t end) {
    begins_.push_back(static_cast<uint32_t>(begin));
    ends_.push_back(static_cast<uint32_t>(end));
  }
  // Adds text from `begin` to `end`, divided wherever `divide(cut)` calls `cut(offset, true)`.
  // Calls with false cost no branch. There are at most `most` calls.
  template <class Divide>
  void add_divided(size_t begin, size_t end, size_t most, Divide divide) {
    begins_.reserve(size() + most + 2);
    ends_.reserve(size() + most + 2);
    uint32_t *begins = begins_.end(), *ends = ends_.end();
    size_t cuts = 0;
    begins[0] = static_cast<uint32_t>(begin);
    divide([&](size_t offset, bool real) {
      ends[cuts] = begins[cuts + 1] = static_cast<uint32_t>(offset);
      cuts += real;
    });
    ends[cuts] = static_cast<uint32_t>(end);
    begins_.set_end(begins + cuts + 1);
    ends_.set_end(ends + cuts + 1);
  }
  void move_last_to(PieceList& other) {
    other.add(begins_[size() - 1], ends_[size() - 1]);
    ends_.resize(size() - 1);
    begins_.resize(size() - 1);
  }
  size_t size() const { return begins_.size(); }
  operator Pieces() const { return {begins_.data(), ends_.data(), size()}; }

 private:
  Buffer<uint32_t> begins_, ends_;
};

// Keys lie densely in that order, which keeps the frequent ones together in cache. The index holds
// only their numbers, and so can be sparse enough that nearly every key is in its home slot.
class KeyTable {
 public:
  explicit KeyTable(const Kernel& kernel);

  // Writes each piece's number, from 1. The pieces must not be empty.
  void intern(const uint8_t* text, Pieces pieces, uint32_t* numbers);

  // Gives each piece a new number without looking for it, and `intern` will not find it either.
  void append(const uint8_t* text, Pieces pieces, uint32_t* numbers);

  // The pieces that the last `intern` added, in the order of their numbers.
  Pieces added() const { return added_; }

  // May be read 32 bytes past its end.
  ByteView operator[](uint32_t number) const;

  // What `operator[]` will read first, for prefetching.
  const void* address_of(uint32_t number) const { return &keys_[number]; }

  // One more than the highest number.
  uint32_t limit() const { return static_cast<uint32_t>(keys_.size()); }
  size_t bytes() const {
    return keys_.bytes() + indexed_.size() * kIndexBytesPerKey + long_keys_.bytes();
  }
  void clear();

 private:
  static constexpr size_t kIndexBytesPerKey = 7 * sizeof(uint32_t);

  void prepare_probes(const uint8_t* text, Pieces pieces, std::span<const uint32_t> missed,
                      Lookup& lookup) const;
  uint32_t intern_short(const uint8_t* bytes, uint32_t size, uint32_t hash);
  uint32_t intern_long(const uint8_t* key, uint32_t size, uint32_t hash);
  template <class Matches>
  uint32_t& probe(uint32_t hash, Matches matches);
  void reserve(size_t keys);
  void add_long(const uint8_t* bytes, uint32_t size, uint32_t hash);

  const Kernel& kernel_;
  uint64_t seed_;
  Buffer<Key> keys_;
  struct Indexed {
    uint32_t hash, number;
  };
  Buffer<Indexed> indexed_;
  Buffer<uint32_t> slots_;
  Buffer<uint8_t> long_keys_;
  PieceList added_;
};

// Random for each process, so that no file can be made to collide.
uint64_t hash_seed();

}  // namespace lexcount
