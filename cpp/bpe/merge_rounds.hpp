// Byte-pair merging of short words, many at a time. It is compiled into each kernel.
//
// One word's merges wait on each other's cache misses and end at an unpredictable moment. A round
// that takes one step in each of many words has neither problem, and no branch on the text.
#pragma once

#include <bit>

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

  // The two pairs that the last merge made, whose slots are on their way from memory.
  struct Pending {
    const uint64_t* slot;
    uint64_t key;
    uint32_t place;
  } pending[2];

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
    pending[0] = pending[1] = {table.slots, pair_key(kNoSymbol, 0), 0};
  }

  template <class Block>
  int32_t next_merge() {
    int32_t least = Block::template least<kWidth>(candidates);
    for (const Pending& pair : pending) {
      const auto found =
          static_cast<int32_t>(merged_symbol(*pair.slot, pair.key) << 6 | pair.place);
      candidate(pair.place) = found;
      least = found < least ? found : least;
    }
    return least;
  }

  void merge(const PairTable& table, int32_t chosen) {
    const uint32_t place = chosen & 63, symbol = static_cast<uint32_t>(chosen) >> 6;
    const uint64_t after = places & ~uint64_t{1} << place,
                   before = places & ~(~uint64_t{0} << place);
    const auto taken = static_cast<uint32_t>(std::countr_zero(after));
    const auto right = static_cast<uint32_t>(std::countr_zero(after & (after - 1)));
    const auto left = static_cast<uint32_t>(63 - std::countl_zero(before | 1));
    places ^= uint64_t{1} << taken;
    symbols[place] = symbol;
    candidate(left) = candidate(place) = candidate(taken) = kNoMerge;
    const uint64_t keys[] = {pair_key(symbols[left], symbol), pair_key(symbol, symbols[right])};
    pending[0] = {find_pair(table, keys[0]), keys[0], left};
    pending[1] = {find_pair(table, keys[1]), keys[1], place};
    prefetch(pending[0].slot);
    prefetch(pending[1].slot);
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

// Takes the words whose sizes lie above `above` and up to `up_to`.
template <class Block, uint32_t kWidth>
void merge_words(const PairTable& table, const uint8_t* text, Pieces words, uint32_t above,
                 uint32_t up_to, MergedWords& out) {
  constexpr size_t kGroup = 1024 / kWidth + 32;
  MergingWord<kWidth> group[kGroup], *active[kGroup];
  uint32_t members[kGroup];
  int32_t chosen[kGroup];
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
      for (size_t i = 0; i < left; ++i) chosen[i] = active[i]->template next_merge<Block>();
      size_t unfinished = 0;
      for (size_t i = 0; i < left; ++i) {
        const int32_t merge = chosen[unfinished] = chosen[i];
        active[unfinished] = active[i];
        unfinished += merge < kNoMerge;
      }
      left = unfinished;
      for (size_t i = 0; i < left; ++i) active[i]->merge(table, chosen[i]);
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
