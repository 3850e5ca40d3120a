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
  uint32_t slot_count, bucket_bits;
  uint32_t salt;  // odd; another is tried if two pairs cannot be told apart
};

// Static, for the reason given in bits.hpp.
static inline uint64_t pair_key(uint32_t left, uint32_t right) {
  return (uint64_t{left} << kSymbolBits | right) << kSymbolBits;
}

// The hashes are 32 bits wide, so that a compiler can work out many at once.
static inline uint32_t pair_bucket(const PairTable& table, uint32_t left, uint32_t right) {
  return (left * 0x9E3779B1 + right * 0x85EBCA77) >> (32 - table.bucket_bits);
}

static inline uint32_t pair_slot(const PairTable& table, uint32_t left, uint32_t right,
                                 uint32_t displacement) {
  const uint32_t hash = ((left * table.salt + right) ^ displacement) * 0xC2B2AE3D;
  return static_cast<uint32_t>(uint64_t{hash} * table.slot_count >> 32);
}

static inline uint32_t symbol_in_slot(uint64_t slot, uint32_t left, uint32_t right) {
  const uint64_t symbol = slot ^ pair_key(left, right);
  return symbol >> kSymbolBits ? kNoSymbol : static_cast<uint32_t>(symbol);
}

static inline uint32_t merged_symbol(const PairTable& table, uint32_t left, uint32_t right) {
  const uint32_t displacement = table.displacements[pair_bucket(table, left, right)];
  return symbol_in_slot(table.slots[pair_slot(table, left, right, displacement)], left, right);
}

}  // namespace lexcount
