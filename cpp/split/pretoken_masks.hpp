// The boundaries of the BPE patterns that a few neighbouring bytes prove. See cut_masks.hpp.
#pragma once

#include <cstdint>

#include "simd/kernel.hpp"
#include "split/bit_planes.hpp"
#include "split/rule.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

struct PretokenMasks : BlockPlanes {
  // Characters past ASCII, by their first bytes. These are the common ones whose kind is certain.
  Masks two_byte_letters, three_byte_letters, two_byte_punctuation, three_byte_punctuation;
  Masks non_spaces, han, kana;
  Masks cuts;
  Masks after_non_letter;

  // Returns whether there may be any Han or kana. Text pays only for the scripts that it has.
  LEXCOUNT_FLATTEN bool classify() {
    const bool high = !is_ascii();
    Mask eastern = 0;
    for (uint32_t i = 0; i < kBlocksAtOnce; ++i) {
      eastern |= bytes_of(i).between<0xE3, 0xFF>();
      two_byte_letters[i] = three_byte_letters[i] = non_spaces[i] = 0;
      two_byte_punctuation[i] = three_byte_punctuation[i] = 0;
    }
    for (uint32_t i = 0; i < (high ? kBlocksAtOnce : 0); ++i) {
      const BitPlanes b = bytes_of(i);
      // Latin and Cyrillic, less × and ÷.
      two_byte_letters[i] = (b.equal<0xC3>() & ~(b.equal<0x97>() | b.equal<0xB7>()) >> 1) |
                            b.between<0xC4, 0xCA>() | b.between<0xD0, 0xD1>();
      // « and »; and the dashes, quotation marks and ellipsis from U+2010 to U+2027.
      two_byte_punctuation[i] = b.equal<0xC2>() & (b.equal<0xAB>() | b.equal<0xBB>()) >> 1;
      three_byte_punctuation[i] =
          b.equal<0xE2>() & b.equal<0x80>() >> 1 & b.between<0x90, 0xA7>() >> 2;
      non_spaces[i] = b.between<0xC3, 0xE0>();
    }
    for (uint32_t i = 0; i < (eastern ? kBlocksAtOnce : 0); ++i) {
      const BitPlanes b = bytes_of(i);
      // Han, less the hexagrams at U+4DC0; kana, less their marks and signs; and Hangul.
      han[i] = (b.equal<0xE4>() & ~b.equal<0xB7>() >> 1) | b.between<0xE5, 0xE9>();
      kana[i] = b.equal<0xE3>() &
                ((b.equal<0x81>() >> 1 & b.between<0x81, 0xBF>() >> 2) |
                 (b.equal<0x82>() >> 1 & (b.between<0x80, 0x96>() | b.between<0xA1, 0xBF>()) >> 2) |
                 (b.equal<0x83>() >> 1 & (b.between<0x80, 0xBA>() | b.equal<0xBC>()) >> 2));
      three_byte_letters[i] = han[i] | kana[i] | b.between<0xEB, 0xEC>();
      // 、。 and the brackets from U+3008; and the full-width forms of ! to / and of : to ?.
      three_byte_punctuation[i] |= (b.equal<0xE3>() & b.equal<0x80>() >> 1 &
                                    (b.between<0x81, 0x82>() | b.between<0x88, 0x91>()) >> 2) |
                                   (b.equal<0xEF>() & b.equal<0xBC>() >> 1 &
                                    (b.between<0x81, 0x8F>() | b.between<0x9A, 0x9F>()) >> 2);
      non_spaces[i] |= b.between<0xE4, 0xF4>();
    }
    return eastern != 0;
  }

  // Every cut is a boundary of the pattern, and leaves two sides that split alone as they do
  // together.
  LEXCOUNT_FLATTEN void decide(const SplitRule& rule) {
    const auto when = [](bool holds) { return holds ? ~Mask{0} : 0; };
    const Mask lines = when(rule.line_aware), slashes = when(rule.slash_after_newline);
    const Mask digits_first = when(rule.digits_first), by_case = when(rule.split_case);
    const Mask suffixes = when(rule.contractions == Contractions::kTrailingAnyCase);
    const Mask threes = when(rule.max_digits == 1 || rule.max_digits == 3);

    for (uint32_t i = 0; i < kBlocksAtOnce; ++i) {
      const BitPlanes b = bytes_of(i);
      const Mask space = b.equal<' '>(), controls = b.between<'\t', '\r'>();
      const Mask lower = b.between<'a', 'z'>(), upper = b.between<'A', 'Z'>();
      const Mask digit = b.between<'0', '9'>(), apostrophe = b.equal<'\''>(), high = b.plane[7];
      const Mask two = two_byte_letters[i], three = three_byte_letters[i];
      const Mask ascii_letter = lower | upper, letter = ascii_letter | two | three;
      const Mask white = space | controls, newline = (b.equal<'\n'>() | b.equal<'\r'>()) & lines;
      // Some of the punctuation, and the bytes that follow it.
      const auto after = [&](Mask some) {
        return (some & ~high) << 1 | (some & two_byte_punctuation[i]) << 2 |
               (some & three_byte_punctuation[i]) << 3;
      };
      const Mask wide = two_byte_punctuation[i] | three_byte_punctuation[i];
      const Mask punctuation = ~(high | white | ascii_letter | digit) | wide;
      const Mask solid = ~(high | white) | two | three | wide | (non_spaces[i] & ~digits_first);
      const Mask suffix = apostrophe & suffixes, tail = b.equal<'/'>() & slashes;
      const Mask after_letter = ascii_letter << 1 | two << 2 | three << 3;
      const Mask after_digit = digit << 1, after_punctuation = after(punctuation);
      after_non_letter[i] = fence[i] | white << 1 | after_digit | after_punctuation;

      // White space opens a piece, and so does its last character, which may join what follows.
      const Mask before_solid = (solid & ~fence[i] & ~(digit & digits_first)) >> 1;
      Mask found = fence[i] | (white & ~newline & (after_punctuation | before_solid));
      found |= after_letter & (white | digit | (punctuation & ~suffix));
      found |= after_digit & (white | punctuation | letter);
      found |= digit & (after_punctuation | controls << 1);
      found |= by_case & upper & lower << 1 & ~(suffix << 2);

      found |= newline << 1 & solid & ~tail;
      // One mark joins the word after it, unless it belongs to a run that began earlier.
      const Mask in_run = ((after_punctuation & ~(tail << 1)) | space << 1) & ~fence[i];
      found |= lines & letter & after(punctuation & in_run);
      found |=
          ~lines & ((controls << 1 & solid) | (letter & after_punctuation & ~(apostrophe << 1)));

      // A number keeps the space before it and goes in threes, even where each digit is a token:
      // such pieces are few in kind, and spare look-ups. The encoder divides what is left.
      const Mask inner = digit & after_digit & ~fence[i];
      const Mask fourth = threes & inner & inner << 1 & inner << 2;
      Mask groups = digit & (found | space << 1);
      for (int group = 0; group < 3; ++group) found |= groups = groups << 3 & fourth;
      cuts[i] = found;
    }
  }

  // Where two characters of Han or kana meet in a pre-token that may be cut if no token spans them.
  //
  // A pattern that splits by case reads such characters as capitals until it meets a small letter,
  // so what follows a cut would split otherwise alone than after "a". Only a run that follows no
  // letter is therefore cut. `opened` carries the bytes of such runs from one block to the next.
  Mask seams(const SplitRule& rule, uint32_t i, Mask& opened) const {
    const Mask first = han[i] | kana[i], run = first | first << 1 | first << 2;
    const Mask carried = opened >> kBlockStride & Mask{1} << (kContext - 1);
    const Mask starts = after_non_letter[i] & ~(run << 1) & ~Mask{0} << kContext;
    opened = run & ~(run + ((starts | carried) & run));  // a carry ripples to the end of its run
    // NFC may join kana to a mark that follows, and make another character of it.
    return (rule.nfc ? han[i] : first) & first << 3 & (rule.split_case ? opened : run);
  }
};

}  // namespace
}  // namespace lexcount
