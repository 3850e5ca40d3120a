// The table look-up, written once over each instruction set's `Keys`.
#pragma once

#include <bit>

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

// `Keys` works on this many at a time, and reports mismatches in a nibble each.
constexpr size_t kKeyGroup = 16;

// Each step is a short loop of its own over all pieces. That keeps the instructions a piece few,
// and one step's cache misses overlap and are over before the next step needs the memory.
template <class Keys>
size_t find_keys(const KeyIndex& shared_index, const uint8_t* text, Pieces pieces, Lookup& out) {
  const KeyIndex index = shared_index;
  const size_t count = pieces.count, padded = (count + kKeyGroup - 1) / kKeyGroup * kKeyGroup;

  uint32_t shapes[kLookupBatch];
  for (size_t i = 0; i < count; ++i) {
    const uint32_t size = pieces.ends[i] - pieces.begins[i];
    shapes[i] = (size <= Key::kMaxInline ? size : Key::kMaxInline + 1) * sizeof(KeyShape);
  }
  const auto* shape_table = reinterpret_cast<const char*>(&kKeyShapes);
  LEXCOUNT_UNROLL
  for (size_t i = 0; i < count; ++i) {
    Keys::make(text + pieces.begins[i], *reinterpret_cast<const KeyShape*>(shape_table + shapes[i]),
               out.keys[i]);
  }
  for (size_t i = count; i < padded; ++i) out.keys[i] = {};

  for (size_t i = 0; i < padded; i += kKeyGroup)
    Keys::hash(out.keys + i, index.seed, out.hashes + i);

  uint32_t* homes = shapes;
  for (size_t i = 0; i < padded; ++i) homes[i] = out.hashes[i] & index.mask;
  LEXCOUNT_UNROLL
  for (size_t i = 0; i < padded; ++i) out.numbers[i] = index.slots[homes[i]];

  uint64_t differences[kLookupBatch / kKeyGroup];
  for (size_t i = 0; i < padded; i += kKeyGroup) {
    differences[i / kKeyGroup] = Keys::differences(out.keys + i, index.keys, out.numbers + i);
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
