// Piece boundaries from bit masks, written once over each instruction set's `Block`.
//
// A block is 64 bytes, of which the middle 56 are decided and four on each side are context, so no
// state passes between blocks. Bit i of a mask speaks of byte i: `mask << 1` says the same of the
// byte before, and `mask >> 1` of the byte after.
#pragma once

#include "simd/kernel.hpp"
#include "split/pretoken_masks.hpp"
#include "split/subword_masks.hpp"
#include "split/word_masks.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

constexpr Mask kDecided = ((Mask{1} << kBlockStride) - 1) << kContext;

// Calls `visit(block, fence, decided, offset)`, where `offset` is that of the block's first byte.
template <class Block, class Visit>
void for_each_block(const Window& window, Visit visit) {
  for (uint32_t start = 0; start <= window.size; start += kBlockStride) {
    const uint32_t left = window.size + 1 - start;
    const Mask decided = ((Mask{1} << (left < kBlockStride ? left : kBlockStride)) - 1) << kContext;
    visit(Block(window.text + start - kContext), load<Mask>(window.fences + start / 8), decided,
          start - kContext);
  }
}

// For rules that drop nothing: each piece ends where the next begins.
template <class Block, class Rule>
Pieces cut_between(const Window& window, Rule cuts_of) {
  uint32_t* out = window.begins;
  for_each_block<Block>(window, [&](const Block& block, Mask fence, Mask decided, uint32_t offset) {
    out = Block::put_positions((cuts_of(block, fence) | fence) & decided, offset, out);
  });
  return {window.begins, window.begins + 1, static_cast<size_t>(out - window.begins - 1)};
}

// A rule may add to the fence, to part bytes that it keeps.
template <class Block, class Rule>
Pieces cut_around(const Window& window, Rule kept_bytes) {
  uint32_t *begins = window.begins, *ends = window.ends;
  for_each_block<Block>(window, [&](const Block& block, Mask fence, Mask decided, uint32_t offset) {
    const Mask kept = kept_bytes(block, fence), joined = kept & kept << 1 & ~fence;
    begins = Block::put_positions(kept & ~joined & decided, offset, begins);
    ends = Block::put_positions(kept << 1 & ~joined & decided, offset, ends);
  });
  return {window.begins, window.ends, static_cast<size_t>(ends - window.ends)};
}

template <class Block>
Pieces cut_pretokens(const SplitRule& rule, const Window& window) {
  uint32_t* out = window.begins;
  PretokenMasks masks{};
  Mask opened = 0;
  for (uint32_t first = 0; first <= window.size; first += kBlocksAtOnce * kBlockStride) {
    const uint32_t blocks = masks.take<Block>(window, first);
    const bool has_seams = masks.classify() && rule.seams;
    masks.decide(rule);
    if (!has_seams) opened = 0;
    for (uint32_t i = 0; has_seams && i < blocks; ++i) {
      const uint8_t* const block = window.text + (first + i * kBlockStride) - kContext;
      Mask cuts = masks.cuts[i];
      for (Mask rest = masks.seams(rule, i, opened) & kDecided; rest; rest &= rest - 1) {
        const int at = std::countr_zero(rest);
        cuts |= Mask{!may_join(*rule.seams, block + at - 3)} << at;
      }
      masks.cuts[i] = cuts;
    }
    for (uint32_t i = 0, start = first; i < blocks; ++i, start += kBlockStride) {
      out = Block::put_positions(masks.cuts[i] & kDecided, start - kContext, out);
    }
  }
  while (out[-1] > window.size) --out;
  return {window.begins, window.begins + 1, static_cast<size_t>(out - window.begins - 1)};
}

// The starts and ends of words alternate, so one list of positions holds both.
template <class Block>
Pieces cut_words(const Window& window, bool keep_ignorable = false) {
  WordMasks masks{};
  uint32_t edges[2 * kBlocksAtOnce * kBlockStride + 64], *edge = edges;
  size_t count = 0;
  Mask last_kept = 0;
  for (uint32_t first = 0; first <= window.size; first += kBlocksAtOnce * kBlockStride) {
    const uint32_t blocks = masks.take<Block>(window, first);
    // The lower case of Σ depends on letters beyond . : and the like, so near it they stay in the
    // piece.
    if (masks.decide(keep_ignorable) && !keep_ignorable) return cut_words<Block>(window, true);
    for (uint32_t i = 0, offset = first - kContext; i < blocks; ++i, offset += kBlockStride) {
      const uint32_t left = window.size - (offset + kContext);
      const Mask inside = left < kBlockStride ? (Mask{1} << (left + kContext)) - 1 : ~Mask{0};
      const Mask kept = masks.kept[i] & kDecided & inside;
      const Mask before = kept << 1 | (last_kept >> kBlockStride & Mask{1} << (kContext - 1)) << 1;
      const Mask changes = (kept ^ before) & kDecided, both = kept & before & masks.fence[i];
      last_kept = kept;
      if (both == 0) [[likely]] {
        edge = Block::put_positions(changes, offset, edge);
        continue;
      }
      // One string ends in a word, and the next opens with one.
      for (Mask rest = changes | both; rest; rest &= rest - 1) {
        const auto at = static_cast<uint32_t>(std::countr_zero(rest));
        edge[0] = edge[1] = offset + at;
        edge += 1 + (both >> at & 1);
      }
    }
    const auto size = static_cast<size_t>(edge - edges);
    uint32_t *const begins = window.begins + count, *const ends = window.ends + count;
    // Four at a time, which takes a cheap shuffle: those across a wider vector are slow on Zen.
    for (size_t i = 0; i < size / 2; i += 4) {
      const uint32_t* const e = edges + 2 * i;
      const uint32_t even[4] = {e[0], e[2], e[4], e[6]}, odd[4] = {e[1], e[3], e[5], e[7]};
      std::memcpy(begins + i, even, sizeof even);
      std::memcpy(ends + i, odd, sizeof odd);
    }
    count += size / 2;
    if (size % 2) edges[0] = edges[size - 1];
    edge = edges + size % 2;
  }
  return {window.begins, window.ends, count};
}

template <class Block>
Pieces cut(const SplitRule& shared_rule, const Window& window) {
  const SplitRule rule = shared_rule;  // a copy cannot alias the output, and so stays in registers
  switch (rule.cuts) {
    case Cuts::kPretokens:
      return cut_pretokens<Block>(rule, window);
    case Cuts::kWords:
      return cut_words<Block>(window);
    case Cuts::kWhitespace:
      return cut_around<Block>(window, [](const Block& block, Mask) {
        return ~(block.between('\t', '\r') | block.between(0x1C, ' '));
      });
    case Cuts::kCharacters:
      return cut_between<Block>(window,
                                [](const Block& block, Mask) { return block.between('\t', ' '); });
    case Cuts::kBert:
      return cut_around<Block>(window, [&](const Block& block, Mask& fence) {
        fence |= around_lone_characters(block, rule.isolates_han);
        return ~(block.equal(' ') | block.between('\t', '\n') | block.equal('\r'));
      });
    case Cuts::kFiltered:
      return cut_between<Block>(window, [&](const Block& block, Mask) {
        return proposed_cuts(block, rule.cuts_at_signs);
      });
    case Cuts::kIds:
      return cut_between<Block>(window,
                                [](const Block&, Mask) { return Mask{0x1111111111111111}; });
    case Cuts::kNone:
      break;
  }
  return cut_between<Block>(window, [](const Block&, Mask) { return Mask{0}; });
}

}  // namespace
}  // namespace lexcount
