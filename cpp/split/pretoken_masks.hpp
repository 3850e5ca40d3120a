// The boundaries of the BPE patterns that a few neighbouring bytes prove. See cut_masks.hpp.
#pragma once

#include <cstdint>

#include "split/rule.hpp"

namespace lexcount {
namespace {

using Mask = uint64_t;

constexpr uint32_t kBlocksAtOnce = 32;

// The masks of many blocks side by side, so that the compiler applies the rules to several at once.
struct alignas(64) PretokenMasks {
  using Masks = Mask[kBlocksAtOnce];
  Masks fence;  // where strings begin: no rule may look across it
  Masks high, space, controls, feed, carriage, lower, upper, digit, apostrophe, slash;
  Masks two_byte_letters, three_byte_letters, non_spaces;  // by their first bytes
  Masks cuts;

  template <class Block>
  void classify(uint32_t i, const Block& block, Mask fences) {
    fence[i] = fences;
    space[i] = block.equal(' ');
    controls[i] = block.between('\t', '\r');
    feed[i] = block.equal('\n');
    carriage[i] = block.equal('\r');
    lower[i] = block.between('a', 'z');
    upper[i] = block.between('A', 'Z');
    digit[i] = block.between('0', '9');
    apostrophe[i] = block.equal('\'');
    slash[i] = block.equal('/');
    two_byte_letters[i] = three_byte_letters[i] = non_spaces[i] = 0;
    if ((high[i] = block.between(0x80, 0xFF))) {
      // Latin, Cyrillic, Han and Hangul, less ×, ÷ and the hexagrams at U+4DC0.
      const Mask signs = (block.equal(0x97) | block.equal(0xB7)) >> 1;
      two_byte_letters[i] =
          (block.equal(0xC3) & ~signs) | block.between(0xC4, 0xCA) | block.between(0xD0, 0xD1);
      three_byte_letters[i] =
          (block.equal(0xE4) & ~signs) | block.between(0xE5, 0xE9) | block.between(0xEB, 0xEC);
      non_spaces[i] = block.between(0xC3, 0xE0) | block.between(0xE4, 0xF4);
    }
  }

  // Every cut is a boundary of the pattern, and leaves two sides that split alone as they do
  // together.
  void decide(const SplitRule& rule) {
    const auto when = [](bool holds) { return holds ? ~Mask{0} : 0; };
    const Mask lines = when(rule.line_aware), slashes = when(rule.slash_after_newline);
    const Mask digits_first = when(rule.digits_first), by_case = when(rule.split_case);
    const Mask suffixes = when(rule.contractions == Contractions::kTrailingAnyCase);
    const Mask threes = when(rule.max_digits == 1 || rule.max_digits == 3);

    for (uint32_t i = 0; i < kBlocksAtOnce; ++i) {
      const Mask two = two_byte_letters[i], three = three_byte_letters[i];
      const Mask ascii_letter = lower[i] | upper[i], letter = ascii_letter | two | three;
      const Mask white = space[i] | controls[i], newline = (feed[i] | carriage[i]) & lines;
      const Mask punctuation = ~(high[i] | white | ascii_letter | digit[i]);
      const Mask solid = ~(high[i] | white) | two | three | (non_spaces[i] & ~digits_first);
      const Mask suffix = apostrophe[i] & suffixes, tail = slash[i] & slashes;
      const Mask after_letter = ascii_letter << 1 | two << 2 | three << 3;
      const Mask after_digit = digit[i] << 1, after_punctuation = punctuation << 1;

      // White space opens a piece, and so does its last character, which may join what follows.
      const Mask before_solid = (solid & ~fence[i] & ~(digit[i] & digits_first)) >> 1;
      Mask found = fence[i] | (white & ~newline & (after_punctuation | before_solid));
      found |= after_letter & (white | digit[i] | (punctuation & ~suffix));
      found |= after_digit & (white | punctuation | letter);
      found |= digit[i] & (after_punctuation | controls[i] << 1);
      found |= by_case & upper[i] & lower[i] << 1 & ~(suffix << 2);

      found |= newline << 1 & solid & ~tail;
      // One mark joins the word after it, unless it belongs to a run that began earlier.
      const Mask in_run = ((punctuation & ~tail) | space[i]) << 2 & ~(fence[i] << 1);
      found |= lines & letter & after_punctuation & in_run;
      found |=
          ~lines & ((controls[i] << 1 & solid) | (letter & (punctuation & ~apostrophe[i]) << 1));

      // A number keeps the space before it and goes in threes, even where each digit is a token:
      // such pieces are few in kind, and spare look-ups. The encoder divides what is left.
      const Mask inner = digit[i] & after_digit & ~fence[i];
      const Mask fourth = threes & inner & inner << 1 & inner << 2;
      Mask groups = digit[i] & (found | space[i] << 1);
      for (int group = 0; group < 3; ++group) found |= groups = groups << 3 & fourth;
      cuts[i] = found;
    }
  }
};

}  // namespace
}  // namespace lexcount
