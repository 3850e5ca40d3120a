// The loops that take most of the time, compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bpe/pair_table.hpp"
#include "split/rule.hpp"

namespace lexcount {

constexpr uint32_t kContext = 4;
constexpr uint32_t kBlockStride = 64 - 2 * kContext;

// Strings laid end to end, with kContext spaces before and 64 after.
struct Window {
  const uint8_t* text;
  uint32_t size;
  const uint8_t* fences;    // bit i + kContext is set where a string begins, and at `size`
  uint32_t *begins, *ends;  // room for size + 64 offsets each
};

// Offsets of pieces in some text, which may be read 32 bytes past any of them.
struct Pieces {
  const uint32_t *begins, *ends;
  size_t count;
};

// A short string, padded with zeros. Longer ones are stored apart and marked by their size.
struct alignas(32) Key {
  static constexpr uint32_t kMaxInline = 31;
  uint8_t bytes[kMaxInline];
  uint8_t size;
};

struct KeyIndex {
  const uint32_t* slots;  // numbers of keys; 0 is an empty slot, and keys[0] matches nothing
  uint32_t mask;
  const Key* keys;
  uint64_t seed;
};

constexpr size_t kLookupBatch = 4096;
// A kernel's `Keys` works on this many at a time, and reports mismatches in four bits each.
constexpr size_t kKeyGroup = 16;

// For each piece its hash, and the number in its home slot.
struct alignas(64) Lookup {
  uint32_t hashes[kLookupBatch], numbers[kLookupBatch];
  uint32_t missed[kLookupBatch + 2];  // the pieces whose number that is not
};

// The integers in a kernel's vector, `IntLanes`.
constexpr uint32_t kLanes = 8;

// An entry of the small table in front of a KeyTable. It holds the number of a recent short piece.
struct alignas(16) ShortKey {
  static constexpr uint32_t kMaxBytes = 12, kSizeBits = 4, kTableBits = 15;
  static constexpr uint32_t kSpareSlot = 1 << kTableBits;  // past the table, and never read

  uint8_t bytes[kMaxBytes];  // padded with zeros
  uint32_t number_and_size;
};

// What counting some pieces found. A piece's tally is one integer: its count, which may wrap, above
// its length in tokens. A length of kLong or more is given as kLong, and adds nothing to positions.
struct Tallied {
  static constexpr size_t kBatch = 2048;
  static constexpr uint32_t kCountShift = 8, kOnce = 1 << kCountShift, kLong = kOnce / 2;

  uint32_t found[kBatch + kLanes];      // each piece's tally before it was counted
  uint32_t positions[kBatch + kLanes];  // the tokens that precede it
  uint32_t notable[kBatch + kLanes];    // the pieces that had no count, or are long
  uint32_t notables, tokens;
};

constexpr uint32_t kMaxMergedInRounds = 62;

// Word i became symbols[begins[i]:ends[i]]. `size` of them are in use.
struct MergedWords {
  uint32_t *symbols, *begins, *ends;
  uint32_t size;
};

struct Kernel {
  const char* name;

  Pieces (*cut)(const SplitRule& rule, const Window& window);

  // Looks for up to kLookupBatch pieces, each in its home slot alone. Returns how many it missed.
  size_t (*find)(const KeyIndex& index, const uint8_t* text, Pieces pieces, Lookup& out);

  // Writes each piece's number, or if the table lacks it, the slot where it belongs. Lists those in
  // `missed`, which may be overrun by kLanes, and returns how many they are.
  size_t (*find_short)(const ShortKey* table, const uint8_t* text, Pieces pieces, uint32_t* numbers,
                       uint32_t* missed);

  // Adds one to the tally of each of up to Tallied::kBatch numbers.
  void (*tally)(uint32_t* tallies, const uint32_t* numbers, size_t count, Tallied& out);

  // Merges the words of up to kMaxMergedInRounds bytes, and passes over the others.
  void (*merge)(const PairTable& table, const uint8_t* text, Pieces words, MergedWords& out);
};

// For each size up to 32, the mask that keeps a key's bytes and the size byte to add.
struct KeyShape {
  Key keep, size;
};
struct KeyShapes {
  KeyShape of_size[Key::kMaxInline + 2];
};
extern const KeyShapes kKeyShapes;

// For each byte, the positions of its set bits.
struct BitPositions {
  alignas(32) uint32_t of_byte[256][8];
};
extern const BitPositions kBitPositions;

extern const Kernel kScalarKernel, kAvx2Kernel, kAvx512Kernel, kNeonKernel;

}  // namespace lexcount
