// The look-up of short pieces, eight at a time, written once over each instruction set's
// `IntLanes`.
#pragma once

#include <bit>

#include "simd/kernel.hpp"

namespace lexcount {
namespace {

// Appends `first` plus the number of each lane in `lanes`, and writes up to eight too many.
template <class IntLanes>
uint32_t* put_lanes(uint32_t lanes, size_t first, uint32_t* out) {
  (IntLanes::load(kBitPositions.of_byte[lanes]) + IntLanes::all(static_cast<int32_t>(first)))
      .store(out);
  return out + std::popcount(lanes);
}

// Sixteen bytes are loaded for each of eight pieces and transposed, so that one vector holds the
// first four bytes of all of them, the next their second four, and so on. Masking, hashing and
// comparing then take a few instructions for all eight.
template <class IntLanes>
size_t find_short(const ShortKey* table, const uint8_t* text, Pieces pieces, uint32_t* numbers,
                  uint32_t* missed) {
  constexpr size_t kGroups = 32;
  constexpr int kSlotShift = std::countr_zero(sizeof(ShortKey));
  const auto all = [](uint32_t value) { return IntLanes::all(static_cast<int32_t>(value)); };
  const IntLanes size_mask = all((1 << ShortKey::kSizeBits) - 1);
  const size_t whole = pieces.count / kLanes * kLanes;
  uint32_t* next = missed;
  for (size_t first = 0; first < whole; first += kGroups * kLanes) {
    const size_t groups = whole - first < kGroups * kLanes ? (whole - first) / kLanes : kGroups;
    IntLanes keys[kGroups][4];
    uint32_t offsets[kGroups][kLanes], misses[kGroups];
    for (size_t group = 0, i = first; group < groups; ++group, i += kLanes) {
      IntLanes words[4];
      IntLanes::load_transposed(text, pieces.begins + i, words);
      const IntLanes size =
          (IntLanes::load(pieces.ends + i) - IntLanes::load(pieces.begins + i)).min(size_mask);
      const IntLanes bits = size.template left<3>();
      const IntLanes a = words[0].low_bits(bits), b = words[1].low_bits(bits - all(32)),
                     c = words[2].low_bits(bits - all(64));
      keys[group][0] = a, keys[group][1] = b, keys[group][2] = c, keys[group][3] = size;
      // The table is only a cache, so text that is made to collide merely goes the longer way.
      const IntLanes hash = a * all(0x9E3779B1) + b * all(0x85EBCA77) + c * all(0xC2B2AE3D);
      hash.template right<32 - ShortKey::kTableBits>().template left<kSlotShift>().store(
          offsets[group]);
    }
    for (size_t group = 0, i = first; group < groups; ++group, i += kLanes) {
      IntLanes held[4];
      IntLanes::load_transposed(reinterpret_cast<const uint8_t*>(table), offsets[group], held);
      const IntLanes* const key = keys[group];
      const IntLanes same = (held[0] == key[0]) & (held[1] == key[1]) & (held[2] == key[2]) &
                            ((held[3] & size_mask) == key[3]);
      same.choose(held[3].template right<ShortKey::kSizeBits>(),
                  IntLanes::load(offsets[group]).template right<kSlotShift>())
          .store(numbers + i);
      misses[group] = same.bits() ^ 0xFF;
    }
    for (size_t group = 0; group < groups; ++group) {
      next = put_lanes<IntLanes>(misses[group], first + group * kLanes, next);
    }
  }
  for (size_t i = whole; i < pieces.count; ++i) {
    numbers[i] = ShortKey::kSpareSlot;
    *next++ = static_cast<uint32_t>(i);
  }
  return static_cast<size_t>(next - missed);
}

}  // namespace
}  // namespace lexcount
