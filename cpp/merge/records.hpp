// Partial counts, packed for memory and for spill files.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <utility>

#include "support/bits.hpp"

namespace lexcount {

// A batch's place in the input: which stream, and which batch of it.
struct Place {
  uint64_t stream = 0, batch = 0;
  auto operator<=>(const Place&) const = default;
};

// A token's position before the sizes of earlier batches are known.
struct Position {
  Place place;
  uint64_t offset = 0;

  // Each field carries into the one above it, as in a subtraction.
  bool is_before(const Position& other) const {
    const Place& theirs = other.place;
    const bool within = place.batch < theirs.batch + (offset < other.offset);
    return place.stream < theirs.stream + within;
  }
};

struct Tally {
  uint64_t count = 0, documents = 0;
  Position first;

  // The one rule by which threads, spills, saved shards and cluster workers merge.
  void add(const Tally& other) {
    // Either is as likely to be the earlier, so no branch chooses.
    const Position* const both[] = {&first, &other.first};
    first = *both[(count == 0) | other.first.is_before(first)];
    count += other.count;
    documents += other.documents;
  }
};

inline uint8_t* put_varint(uint64_t value, uint8_t* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

inline uint64_t next_varint(const uint8_t*& p) {
  uint64_t value = *p++;
  if (value < 0x80) return value;
  value &= 0x7F;
  for (unsigned shift = 7;; shift += 7) {
    value |= uint64_t{*p & 0x7Fu} << shift;
    if (*p++ < 0x80) return value;
  }
}

// A tally's five numbers take as many bytes as they need, and three bits each say how many. Unlike
// varints, that costs no branch.
struct PackedTally {
  static size_t size_of(unsigned code) { return code + (code == 7); }

  static uint8_t* put(const Tally& tally, uint8_t* start) {
    uint8_t* out = start + 2;
    unsigned codes = 0, shift = 0;
    for (const uint64_t value : {tally.count, tally.documents, tally.first.place.stream,
                                 tally.first.place.batch, tally.first.offset}) {
      const unsigned code = std::min(static_cast<unsigned>(std::bit_width(value) + 7) / 8, 7u);
      std::memcpy(out, &value, 8);
      out += size_of(code);
      codes |= code << std::exchange(shift, shift + 3);
    }
    std::memcpy(start, &codes, 2);
    return out;
  }

  static Tally next(const uint8_t*& p) {
    static constexpr uint64_t kMasks[] = {0,          0xFF,         0xFFFF,         0xFFFFFF,
                                          0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, ~uint64_t{0}};
    unsigned codes = load<uint16_t>(std::exchange(p, p + 2));
    const auto value = [&] {
      const unsigned code = std::exchange(codes, codes >> 3) & 7;
      return load<uint64_t>(std::exchange(p, p + size_of(code))) & kMasks[code];
    };
    return {value(), value(), {{value(), value()}, value()}};
  }
};

// The tally of one type in one group. Packed, the group and spelling adjoin, and so make one key.
struct Record {
  uint32_t group = 0;
  ByteView spelling;
  Tally tally;

  static constexpr size_t kMaxOverhead = 7 * 10;

  // The spelling may be read, and `out` written, 32 bytes past their ends.
  uint8_t* pack(uint8_t* out) const {
    out = put_varint(group, put_varint(spelling.size(), out));
    copy_overrunning(spelling, out);
    return PackedTally::put(tally, out + spelling.size());
  }

  // Returns the key, and steps past the record.
  ByteView unpack(const uint8_t*& p) {
    const size_t size = next_varint(p);
    const uint8_t* key = p;
    group = static_cast<uint32_t>(next_varint(p));
    spelling = {p, size};
    p += size;
    tally = PackedTally::next(p);
    return {key, spelling.data() + size};
  }

  void set(ByteView key, const Tally& sum) {
    const uint8_t* p = key.data();
    group = static_cast<uint32_t>(next_varint(p));
    spelling = {p, key.data() + key.size()};
    tally = sum;
  }
};

}  // namespace lexcount
