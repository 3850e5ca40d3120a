// Piece boundaries from bit masks, written once over each instruction set's `Block`.
//
// A block is 64 bytes, of which the middle 56 are decided and four on each side are context, so no
// state passes between blocks. Bit i of a mask speaks of byte i: `mask << 1` says the same of the
// byte before, and `mask >> 1` of the byte after.
#pragma once

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

using Mask = uint64_t;

struct Edges {
  Mask begins, ends;
};

// Non-ASCII characters whose first byte or two prove them letters: where they begin and end.
template <class Block>
Edges certain_letters(const Block& block) {
  const Mask signs = block.equal(0x97) | block.equal(0xB7);  // second bytes of × and ÷
  const Mask latin_or_cyrillic =
      (block.equal(0xC3) & ~(signs >> 1)) | block.between(0xC4, 0xCA) | block.between(0xD0, 0xD1);
  const Mask han_or_hangul = (block.equal(0xE4) & ~(signs >> 1)) |  // not U+4DC0, the hexagrams
                             block.between(0xE5, 0xE9) | block.between(0xEB, 0xEC);
  return {latin_or_cyrillic | han_or_hangul, latin_or_cyrillic << 1 | han_or_hangul << 2};
}

// Bytes that begin a character that cannot be white space.
template <class Block>
Mask certain_non_spaces(const Block& block) {
  return block.between(0xC3, 0xE0) | block.between(0xE4, 0xF4);
}

// Every cut is a boundary of the pattern, and leaves two sides that split alone as they do
// together. `fence` marks where strings begin: no rule may look across it.
template <class Block>
Mask pretoken_cuts(const SplitRule& rule, const Block& block, Mask fence) {
  const Mask high = block.between(0x80, 0xFF), space = block.equal(' ');
  const Mask lower = block.between('a', 'z'), upper = block.between('A', 'Z');
  const Mask digit = block.between('0', '9'), apostrophe = block.equal('\'');
  const Mask white = space | block.between('\t', '\r');
  const Mask newline = rule.line_aware ? block.equal('\n') | block.equal('\r') : 0;
  const Mask slash = rule.slash_after_newline ? block.equal('/') : 0;
  const Mask blank = white & ~newline, punctuation = ~(high | white | lower | upper | digit);

  Mask letter = lower | upper, letter_end = letter, solid = ~(high | white);
  if (high) {
    const Edges letters = certain_letters(block);
    letter |= letters.begins;
    letter_end |= letters.ends;
    solid |= rule.digits_first ? letters.begins : certain_non_spaces(block);
  }
  const Mask after_letter = letter_end << 1, after_digit = digit << 1;
  const Mask after_punctuation = punctuation << 1;

  // White space opens a piece, and so does its last character, which may join what follows.
  Mask cuts =
      blank & (after_punctuation | ((solid & ~fence & ~(rule.digits_first ? digit : 0)) >> 1));
  const Mask suffix = rule.contractions == Contractions::kTrailingAnyCase ? apostrophe : 0;
  cuts |= after_letter & (white | digit | (punctuation & ~suffix));
  cuts |= after_digit & (white | punctuation | letter);
  const Mask apart_from_digits = rule.max_digits ? white : white & ~space;
  cuts |= digit & (after_punctuation | apart_from_digits << 1);

  if (rule.line_aware) {
    cuts |= newline << 1 & solid & ~slash;
    // One mark joins the word after it, unless it belongs to a run that began earlier.
    cuts |= letter & after_punctuation & ((punctuation & ~slash) | space) << 2 & ~(fence << 1);
  } else {
    cuts |= (white & ~space) << 1 & solid;
    cuts |= letter & (punctuation & ~apostrophe) << 1;
  }
  if (rule.split_case) cuts |= upper & lower << 1 & ~(suffix << 2);

  if (rule.max_digits == 1) {
    cuts |= digit & after_digit;
  } else if (rule.max_digits == 3) {
    const Mask inner = digit & after_digit & ~fence, fourth = inner & inner << 1 & inner << 2;
    for (Mask group = digit & (cuts | fence); (group = group << 3 & fourth);) cuts |= group;
  }
  return cuts;
}

// Bytes that may be part of a word. The encoder sorts out the rest of Unicode.
template <class Block>
Mask word_bytes(const Block& block, Mask fence, bool& has_sigma, bool keep_ignorable) {
  const Mask high = block.between(0x80, 0xFF), apostrophe = block.equal('\'');
  Mask word = high | block.between('a', 'z') | block.between('A', 'Z') | block.between('0', '9');
  word |= apostrophe & word << 1 & word >> 1 & ~fence;
  if (high) {
    word |= block.between('<', '>') & high >> 1;  // these compose with U+0338
    has_sigma |= (block.equal(0xCE) & block.equal(0xA3) >> 1) != 0;
  }
  if (keep_ignorable) {
    word |= apostrophe | block.equal('.') | block.equal(':') | block.equal('^') | block.equal('`');
  }
  return word;
}

template <class Block>
Mask lone_spaces(const Block& block, Mask fence) {
  const Mask printable = block.between('!', '~'), leads = certain_non_spaces(block);
  const Mask ends =
      printable | block.between(0xC3, 0xDF) << 1 | (leads & block.between(0xE0, 0xEF)) << 2;
  return block.equal(' ') & ends << 1 & ((printable | leads) & ~fence) >> 1;
}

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
Pieces cut_words(const Window& window) {
  // The lower case of Σ depends on letters beyond . : and the like, so near it they stay in the
  // piece.
  for (bool has_sigma = false;;) {
    const bool keep_ignorable = has_sigma;
    const Pieces pieces = cut_around<Block>(window, [&](const Block& block, Mask fence) {
      return word_bytes(block, fence, has_sigma, keep_ignorable);
    });
    if (has_sigma == keep_ignorable) return pieces;
  }
}

template <class Block>
Pieces cut(const SplitRule& shared_rule, const Window& window) {
  const SplitRule rule = shared_rule;  // a copy cannot alias the output, and so stays in registers
  switch (rule.cuts) {
    case Cuts::kPretokens:
      return cut_between<Block>(window, [&](const Block& block, Mask fence) {
        return pretoken_cuts(rule, block, fence);
      });
    case Cuts::kWords:
      return cut_words<Block>(window);
    case Cuts::kWhitespace:
      return cut_around<Block>(window, [](const Block& block, Mask) {
        return ~(block.between('\t', '\r') | block.between(0x1C, ' '));
      });
    case Cuts::kCharacters:
      return cut_between<Block>(window,
                                [](const Block& block, Mask) { return block.between('\t', ' '); });
    case Cuts::kSpaces:
      return cut_between<Block>(window, lone_spaces<Block>);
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
