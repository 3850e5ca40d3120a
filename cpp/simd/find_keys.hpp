// The table look-up, written once over each instruction set's `Keys`.
#pragma once

#include <bit>

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

// A look-up reads a slot and then the key that the slot names, and for a rare word both reads miss
// the cache. So the pieces pass through three stages, each of which asks for the memory of the
// next. While one group is hashed, an earlier one reads its slots, and one earlier still compares
// its keys. No stage then waits, and none branches on the text.
template <class Keys>
size_t find_keys(const KeyIndex& shared_index, const uint8_t* text, Pieces pieces, Lookup& out) {
  constexpr size_t kLag = 5 * kKeyGroup, kKeysInHand = 16 * kKeyGroup;
  static_assert(kKeysInHand > 2 * kLag);
  const KeyIndex index = shared_index;
  const size_t count = pieces.count, padded = (count + kKeyGroup - 1) / kKeyGroup * kKeyGroup;

  uint32_t begins[kLookupBatch], shapes[kLookupBatch];
  for (size_t i = 0; i < count; ++i) {
    const uint32_t size = pieces.ends[i] - (begins[i] = pieces.begins[i]);
    shapes[i] = (size <= Key::kMaxInline ? size : Key::kMaxInline + 1) * sizeof(KeyShape);
  }
  for (size_t i = count; i < padded; ++i) begins[i] = begins[0], shapes[i] = 0;

  const auto* shape_table = reinterpret_cast<const char*>(&kKeyShapes);
  Key keys[kKeysInHand];
  uint32_t* const homes = shapes;
  uint64_t differences[kLookupBatch / kKeyGroup];
  for (size_t step = 0; step < padded + 2 * kLag; step += kKeyGroup) {
    if (const size_t first = step; first < padded) {
      Key* const group = keys + first % kKeysInHand;
      for (size_t i = 0; i < kKeyGroup; ++i) {
        const auto* shape = reinterpret_cast<const KeyShape*>(shape_table + shapes[first + i]);
        Keys::make(text + begins[first + i], *shape, group[i]);
      }
    }
    if (const size_t first = step - kKeyGroup; first < padded) {
      Keys::hash(keys + first % kKeysInHand, index.seed, out.hashes + first);
      for (size_t i = 0; i < kKeyGroup; ++i) {
        prefetch(&index.slots[homes[first + i] = out.hashes[first + i] & index.mask]);
      }
    }
    if (const size_t first = step - kLag; first < padded) {
      for (size_t i = 0; i < kKeyGroup; ++i) {
        prefetch(&index.keys[out.numbers[first + i] = index.slots[homes[first + i]]]);
      }
    }
    if (const size_t first = step - 2 * kLag; first < padded) {
      differences[first / kKeyGroup] =
          Keys::differences(keys + first % kKeysInHand, index.keys, out.numbers + first);
    }
  }

  uint32_t* missed = out.missed;
  for (size_t i = 0; i < padded; i += kKeyGroup) {
    uint64_t rest = differences[i / kKeyGroup];
    rest |= rest >> 2;
    rest = (rest | rest >> 1) & 0x1111111111111111;
    uint32_t* next = missed;
    missed += std::popcount(rest);
    do {  // two at a time, so that the usual few need no branch
      for (int twice = 0; twice < 2; ++twice, rest &= rest - 1) {
        *next++ = static_cast<uint32_t>(i + static_cast<size_t>(std::countr_zero(rest)) / 4);
      }
    } while (rest);
  }
  while (missed > out.missed && missed[-1] >= count) --missed;
  return static_cast<size_t>(missed - out.missed);
}

}  // namespace
}  // namespace lexcount
