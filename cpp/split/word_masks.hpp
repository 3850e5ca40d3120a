// The bytes that may be part of a word. The encoder sorts out the rest of Unicode.
#pragma once

#include "split/bit_planes.hpp"

namespace lexcount {
namespace {

struct WordMasks : BlockPlanes {
  Masks kept;

  // Returns whether there is a Σ. `keep_ignorable` keeps the signs that its case looks past.
  LEXCOUNT_FLATTEN bool decide(bool keep_ignorable) {
    Mask sigmas = 0;
    for (uint32_t i = 0; i < kBlocksAtOnce; ++i) {
      const BitPlanes b = bytes_of(i);
      kept[i] = b.plane[7] | b.between<'a', 'z'>() | b.between<'A', 'Z'>() | b.between<'0', '9'>();
    }
    for (uint32_t i = 0, blocks = is_ascii() ? 0 : kBlocksAtOnce; i < blocks; ++i) {
      const BitPlanes b = bytes_of(i);
      const Mask high = b.plane[7], within = ~fence[i];
      // Common punctuation is dropped here, so that a word beside it is no new piece: « », the
      // dashes, “ „ and the ellipsis. So is ”, unless it may stand in a Hebrew acronym.
      const Mask two = b.equal<0xC2>() & ((b.equal<0xAB>() | b.equal<0xBB>()) & within) >> 1;
      const Mask lasts = b.between<0x93, 0x94>() | b.equal<0x9C>() | b.equal<0x9E>() |
                         b.equal<0xA6>() | (b.equal<0x9D>() & ~high >> 1);
      const Mask three = b.equal<0xE2>() & (b.equal<0x80>() & within) >> 1 & (lasts & within) >> 2;
      Mask word = kept[i] & ~(two | three | (two | three) << 1 | three << 2);

      // A line end after a soft hyphen lies inside a word, and so may a quote in Hebrew.
      const Mask after_hyphen = (b.equal<0xC2>() << 1 & b.equal<0xAD>()) << 1;
      const Mask carriage_return = b.equal<'\r'>() & after_hyphen;
      word |= carriage_return | (b.equal<'\n'>() & (after_hyphen | carriage_return << 1));
      kept[i] = word | (b.equal<'"'>() & word << 1 & (high & word) >> 1);
      sigmas |= b.equal<0xCE>() & b.equal<0xA3>() >> 1;
    }
    for (uint32_t i = 0; i < kBlocksAtOnce; ++i) {
      kept[i] |= bytes_of(i).equal<'\''>() & kept[i] << 1 & kept[i] >> 1 & ~fence[i];
    }
    for (uint32_t i = 0; i < (keep_ignorable ? kBlocksAtOnce : 0); ++i) {
      const BitPlanes b = bytes_of(i);
      kept[i] |=
          b.equal<'\''>() | b.equal<'.'>() | b.equal<':'>() | b.equal<'^'>() | b.equal<'`'>();
    }
    return sigmas != 0;
  }
};

}  // namespace
}  // namespace lexcount
