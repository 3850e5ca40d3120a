// Which pairs of symbols merge, and into what.
#pragma once

#include <cstdint>

#include "support/bits.hpp"

namespace lexcount {

// Symbols 0 to 255 are the bytes. The others are numbered in the order in which they merge, so a
// pair's symbol is its rank too.
constexpr unsigned kSymbolBits = 21;
constexpr uint32_t kNoSymbol = (1u << kSymbolBits) - 1;

// A perfect hash: a pair's bucket gives a displacement, and the two give the only slot to probe.
struct PairTable {
  const uint64_t* slots;  // left, right and merged symbol; all ones if free
  const uint16_t* displacements;
  const uint32_t* byte_pairs;  // the symbol of two bytes, the first in the low half of the index
  uint32_t slot_count, bucket_count;
};

// Static, for the reason given in bits.hpp.
static inline uint64_t pair_key(uint32_t left, uint32_t right) {
  return (uint64_t{left} << kSymbolBits | right) << kSymbolBits;
}

static inline uint64_t pair_hash(uint64_t key) { return (key >> kSymbolBits) * kGoldenRatio; }

static inline size_t pair_bucket(const PairTable& table, uint64_t key) {
  return (pair_hash(key) >> 32) * table.bucket_count >> 32;
}

static inline size_t pair_slot(const PairTable& table, uint64_t key, uint16_t displacement) {
  return ((pair_hash(key) ^ displacement) * 0xD6E8FEB86659FD93 >> 32) * table.slot_count >> 32;
}

static inline const uint64_t* find_pair(const PairTable& table, uint64_t key) {
  return table.slots + pair_slot(table, key, table.displacements[pair_bucket(table, key)]);
}

static inline uint32_t merged_symbol(uint64_t slot, uint64_t key) {
  return static_cast<uint32_t>((slot ^ key) < kNoSymbol ? slot ^ key : kNoSymbol);
}

}  // namespace lexcount
