// Partial counts, packed for memory and for spill files.
#pragma once

#include <compare>
#include <cstdint>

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
  auto operator<=>(const Position&) const = default;
};

struct Tally {
  uint64_t count = 0, documents = 0;
  Position first;

  // The one rule by which threads, spills, saved shards and cluster workers merge.
  void add(const Tally& other) {
    if (count == 0 || other.first < first) first = other.first;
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
    out = put_varint(tally.documents, put_varint(tally.count, out + spelling.size()));
    out = put_varint(tally.first.place.batch, put_varint(tally.first.place.stream, out));
    return put_varint(tally.first.offset, out);
  }

  // Returns the key, and steps past the record.
  ByteView unpack(const uint8_t*& p) {
    const size_t size = next_varint(p);
    const uint8_t* key = p;
    group = static_cast<uint32_t>(next_varint(p));
    spelling = {p, size};
    p += size;
    tally = {next_varint(p), next_varint(p), {{next_varint(p), next_varint(p)}, next_varint(p)}};
    return {key, spelling.data() + size};
  }

  static Record of_key(ByteView key, const Tally& tally) {
    const uint8_t* p = key.data();
    const auto group = static_cast<uint32_t>(next_varint(p));
    return {group, {p, key.data() + key.size()}, tally};
  }
};

}  // namespace lexcount
