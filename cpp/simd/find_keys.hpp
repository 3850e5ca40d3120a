// The table look-up, written once over each instruction set's `ShortKey`.
#pragma once

#include <bit>

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

// A piece passes three stages: its hash, its slot, its key. Each prefetches for the next, which
// runs kLag pieces behind, so that no stage waits for memory.
template <class ShortKey>
void find_keys(const KeyIndex& shared_index, const uint8_t* text, Pieces pieces, uint32_t* hashes,
               uint32_t* numbers, uint8_t* found) {
  constexpr size_t kLag = 32, kRing = 4 * kLag;
  const KeyIndex index = shared_index;
  ShortKey keys[kRing];
  const auto hash = [&](size_t i) {
    const uint32_t size = pieces.ends[i] - pieces.begins[i];
    const ShortKey key(text + pieces.begins[i], size <= Key::kMaxInline ? size : Key::kMaxInline + 1);
    keys[i % kRing] = key;
    prefetch(index.slots + ((hashes[i] = key.hash(index.seed)) & index.mask));
  };
  const auto look = [&](size_t i) {
    prefetch(index.keys + (numbers[i] = index.slots[hashes[i] & index.mask]));
  };
  const auto compare = [&](size_t i) { found[i] = keys[i % kRing].equals(index.keys[numbers[i]]); };
  const auto at_edge = [&](size_t i) {
    if (i < pieces.count) hash(i);
    if (i - kLag < pieces.count) look(i - kLag);
    if (i - 2 * kLag < pieces.count) compare(i - 2 * kLag);
  };
  size_t i = 0;
  for (; i < 2 * kLag; ++i) at_edge(i);
  for (; i < pieces.count; ++i) {
    hash(i);
    look(i - kLag);
    compare(i - 2 * kLag);
  }
  for (; i < pieces.count + 2 * kLag; ++i) at_edge(i);
}

}  // namespace
}  // namespace lexcount
