// The table look-up, written once over each instruction set's `ShortKey`.
#pragma once

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

inline const KeyShape& shape_of(uint32_t size) {
  return kKeyShapes.of_size[size <= Key::kMaxInline ? size : Key::kMaxInline + 1];
}

// Three short loops, so that each one's cache misses overlap and are over before the next needs
// them.
template <class ShortKey>
size_t find_keys(const KeyIndex& shared_index, const uint8_t* text, Pieces pieces, uint32_t* hashes,
                 uint32_t* numbers, uint32_t* missed) {
  const KeyIndex index = shared_index;
  const auto key_of = [&](size_t i) {
    return ShortKey(text + pieces.begins[i], shape_of(pieces.ends[i] - pieces.begins[i]));
  };
  for (size_t i = 0; i < pieces.count; ++i) {
    const uint32_t hash = hashes[i] = key_of(i).hash(index.seed);
    prefetch(index.slots + (hash & index.mask));
  }
  for (size_t i = 0; i < pieces.count; ++i) {
    const uint32_t number = numbers[i] = index.slots[hashes[i] & index.mask];
    prefetch(index.keys + number);
  }
  size_t misses = 0;
  for (size_t i = 0; i < pieces.count; ++i) {
    missed[misses] = static_cast<uint32_t>(i);
    misses += !key_of(i).equals(index.keys[numbers[i]]);
  }
  return misses;
}

}  // namespace
}  // namespace lexcount
