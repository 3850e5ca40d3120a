// Byte-pair merging of short words, many at a time. It is compiled into each kernel.
//
// One word's merges wait on each other's cache misses and end at an unpredictable moment. A round
// that takes one step in each of many words has neither problem, and no branch on the text.
#pragma once

#include <bit>
#include <initializer_list>

#include "bpe/pair_table.hpp"
#include "simd/kernel.hpp"

namespace lexcount {
namespace {

constexpr int32_t kNoMerge = kNoSymbol << 6;

// A word in the course of merging. Its symbols stand at places 1 to n, between two kNoSymbol.
template <uint32_t kWidth>
struct alignas(64) MergingWord {
  // At i - 1: the symbol that place i would make with its right neighbour, and then i. The least of
  // these is the next merge. The last entry is never a pair, so it serves for place 0 too.
  int32_t candidates[kWidth];
  uint32_t symbols[kWidth + 2];
  uint64_t places;  // those still in use

  int32_t& candidate(uint32_t place) { return candidates[(place - 1) % kWidth]; }

  void start(const PairTable& table, const uint8_t* bytes, uint32_t size) {
    for (uint32_t i = 0; i < kWidth; ++i) symbols[i + 1] = bytes[i];
    for (uint32_t i = 0; i < kWidth; ++i) {
      candidates[i] = static_cast<int32_t>(table.byte_pairs[load<uint16_t>(bytes + i)]);
    }
    for (int32_t i = 0, last = static_cast<int32_t>(size) - 1; i < int32_t{kWidth}; ++i) {
      candidates[i] = i < last ? candidates[i] << 6 | (i + 1) : kNoMerge;
    }
    symbols[0] = symbols[size + 1] = kNoSymbol;
    places = ~uint64_t{0} >> (kMaxMergedInRounds - size);
  }

  // Leaves the two pairs that this makes to be looked up, as entries `i` and `i + 1`.
  template <class Pairs>
  void merge(int32_t chosen, Pairs& pairs, size_t i) {
    const uint32_t place = chosen & 63, symbol = static_cast<uint32_t>(chosen) >> 6;
    const uint64_t after = places & ~uint64_t{1} << place,
                   before = places & ~(~uint64_t{0} << place);
    const auto taken = static_cast<uint32_t>(std::countr_zero(after));
    const auto right = static_cast<uint32_t>(std::countr_zero(after & (after - 1)));
    const auto left = static_cast<uint32_t>(63 - std::countl_zero(before | 1));
    places ^= uint64_t{1} << taken;
    symbols[place] = symbol;
    candidate(taken) = kNoMerge;
    pairs.set(i, symbols[left], symbol, left);
    pairs.set(i + 1, symbol, symbols[right], place);
  }

  // Writes four symbols at a time, and so up to three too many.
  uint32_t write(uint32_t* out) const {
    const auto count = static_cast<uint32_t>(std::popcount(places) - 2);
    uint64_t rest = places - 1;
    for (uint32_t done = 0; done < count; done += 4) {
      for (uint32_t i = 0; i < 4; ++i, rest &= rest - 1) {
        out[done + i] =
            symbols[std::countr_zero(rest | uint64_t{1} << (kWidth - 1) << (kWidth < 64))];
      }
    }
    return count;
  }
};

// Pairs to look up, a column for each field. Arithmetic and loads have separate loops, so that the
// first are vectorised and the second overlap their cache misses.
template <size_t kSize>
struct alignas(64) PairQueries {
  static constexpr size_t kGroup = 16;
  uint32_t lefts[kSize], rights[kSize], places[kSize], work[kSize];
  uint64_t slots[kSize];

  void set(size_t i, uint32_t left, uint32_t right, uint32_t place) {
    lefts[i] = left;
    rights[i] = right;
    places[i] = place;
  }

  // Leaves each pair's candidate in `work`.
  void answer(const PairTable& table, size_t count) {
    const size_t padded = (count + kGroup - 1) / kGroup * kGroup;
    for (size_t i = 0; i < padded; ++i) work[i] = pair_bucket(table, lefts[i], rights[i]);
    LEXCOUNT_UNROLL
    for (size_t i = 0; i < padded; ++i) work[i] = table.displacements[work[i]];
    for (size_t i = 0; i < padded; ++i) work[i] = pair_slot(table, lefts[i], rights[i], work[i]);
    LEXCOUNT_UNROLL
    for (size_t i = 0; i < padded; ++i) slots[i] = table.slots[work[i]];
    for (size_t i = 0; i < padded; ++i)
      work[i] = symbol_in_slot(slots[i], lefts[i], rights[i]) << 6 | places[i];
  }
};

// Takes the words whose sizes lie above `above` and up to `up_to`.
template <class Block, uint32_t kWidth>
void merge_words(const PairTable& table, const uint8_t* text, Pieces words, uint32_t above,
                 uint32_t up_to, MergedWords& out) {
  constexpr size_t kGroup = 1024 / kWidth + 32;
  MergingWord<kWidth> group[kGroup], *active[kGroup];
  uint32_t members[kGroup];
  int32_t chosen[kGroup];
  PairQueries<2 * kGroup> pairs{};
  for (size_t next = 0; next < words.count;) {
    size_t count = 0;
    for (; next < words.count && count < kGroup; ++next) {
      members[count] = static_cast<uint32_t>(next);
      count += words.ends[next] - words.begins[next] - above - 1 < up_to - above;
    }
    for (size_t i = 0; i < count; ++i) {
      const uint32_t begin = words.begins[members[i]];
      (active[i] = group + i)->start(table, text + begin, words.ends[members[i]] - begin);
    }
    for (size_t left = count; left > 0;) {
      for (size_t i = 0; i < left; ++i)
        chosen[i] = Block::template least<kWidth>(active[i]->candidates);
      size_t unfinished = 0;
      for (size_t i = 0; i < left; ++i) {
        const int32_t merge = chosen[unfinished] = chosen[i];
        active[unfinished] = active[i];
        unfinished += merge < kNoMerge;
      }
      left = unfinished;
      for (size_t i = 0; i < left; ++i) active[i]->merge(chosen[i], pairs, 2 * i);
      pairs.answer(table, 2 * left);
      for (size_t i = 0; i < left; ++i) {
        for (const size_t j : {2 * i, 2 * i + 1})
          active[i]->candidate(pairs.places[j]) = static_cast<int32_t>(pairs.work[j]);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      out.begins[members[i]] = out.size;
      out.ends[members[i]] = out.size += group[i].write(out.symbols + out.size);
    }
  }
}

template <class Block>
void merge_in_rounds(const PairTable& shared_table, const uint8_t* text, Pieces words,
                     MergedWords& out) {
  const PairTable table = shared_table;
  merge_words<Block, 16>(table, text, words, 0, 16, out);
  merge_words<Block, 32>(table, text, words, 16, 32, out);
  merge_words<Block, 64>(table, text, words, 32, kMaxMergedInRounds, out);
}

}  // namespace
}  // namespace lexcount
