// What a corpus does with its passages whatever law reads them: key them, shuffle them, tally them.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "support/strings.hpp"

namespace lexcount {

// Passage i is ranks[offsets[i]:offsets[i + 1]].
struct Passages {
  std::span<const uint32_t> ranks;
  std::span<const int64_t> offsets;

  size_t size() const { return offsets.size() - 1; }
  std::span<const uint32_t> operator[](size_t i) const {
    return {ranks.data() + offsets[i], ranks.data() + offsets[i + 1]};
  }

  void check() const {
    bool valid = !offsets.empty() && offsets.front() == 0 &&
                 offsets.back() == static_cast<int64_t>(ranks.size());
    for (size_t i = 0; valid && i < size(); ++i) valid = offsets[i] <= offsets[i + 1];
    if (!valid) throw std::out_of_range("the offsets do not divide the tokens");
  }
};

// A hash that is the same on every machine, and reads nothing past the end.
inline uint64_t hash_exactly(ByteView bytes, uint64_t seed) {
  uint64_t hash = mix(seed + bytes.size() + 1, kGoldenRatio);
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    hash = mix(hash ^ load<uint64_t>(bytes.data()), kGoldenRatio);
  }
  uint64_t rest = 0;
  for (const uint8_t byte : bytes) rest = rest << 8 | byte;
  return mix(mix(hash ^ rest, kGoldenRatio), kGoldenRatio);
}

void hash_spellings(const Strings& spellings, std::span<uint32_t> hashes);

// A hash of each passage's tokens. Ranks change with the order of the shards, so a token enters by
// `type_hashes`, the hash of its spelling.
void content_keys(const Passages& passages, std::span<const uint32_t> type_hashes,
                  std::span<uint64_t> keys);

// Each passage's tokens in an order that depends on its key alone.
void shuffle_within(const Passages& passages, std::span<const uint64_t> keys,
                    std::span<uint32_t> shuffled);

// Adds to each rank's count, and lowers its first position. Passage i begins at `positions[i]`.
void tally_passages(const Passages& passages, std::span<const int64_t> positions,
                    std::span<int64_t> counts, std::span<int64_t> first_positions);

}  // namespace lexcount
