// Cuts for the subword tokenizers, from the bit masks that cut_masks.hpp explains.
#pragma once

#include "split/pretoken_masks.hpp"

namespace lexcount {
namespace {

template <class Block>
Mask ascii_signs(const Block& block) {
  return block.between('!', '/') | block.between(':', '@') | block.between('[', '`') |
         block.between('{', '~');
}

// Where a character that BERT makes a word of its own begins or ends. The encoder finds the rarer
// ones.
template <class Block>
Mask around_lone_characters(const Block& block, bool isolates_han) {
  const Mask signs = ascii_signs(block);
  Mask bounds = signs | signs << 1;
  if (!block.between(0xC2, 0xFF)) return bounds;
  const Mask guillemets = block.equal(0xC2) & (block.equal(0xAB) | block.equal(0xBB)) >> 1;
  const Mask second_is_80 = block.equal(0x80) >> 1;
  // Dashes, quotes and the ellipsis.
  Mask wide = block.equal(0xE2) & second_is_80 & block.between(0x90, 0xA7) >> 2;
  if (block.between(0xE3, 0xEF)) {
    wide |= block.equal(0xE3) & second_is_80 & block.between(0x81, 0x83) >> 2;  // 、。〃
    wide |= block.equal(0xEF) & block.equal(0xBC) >> 1 &
            (block.between(0x8C, 0x8F) | block.between(0x9A, 0x9B)) >> 2;  // ，－．／：；
    if (isolates_han) {
      wide |= block.between(0xE5, 0xE9) | (block.equal(0xE4) & block.between(0xB8, 0xBF) >> 1);
    }
  }
  return bounds | guillemets | guillemets << 2 | wide | wide << 3;
}

// The cuts that a `CutFilter` is asked about: all but those after a space, which belongs to what
// follows it, and those between the letters of scripts that are written with spaces.
template <class Block>
Mask proposed_cuts(const Block& block, bool at_signs) {
  if (!at_signs) return block.between('\t', ' ') & ~(block.equal(' ') << 1);
  const Mask others = block.between(0, ' ') | ascii_signs(block);
  const Mask short_signs = block.equal(0xC2), wide = block.between(0xE2, 0xEF);
  return (others | others << 1 | short_signs | short_signs << 2 | wide | wide << 3) &
         ~(block.equal(' ') << 1);
}

}  // namespace
}  // namespace lexcount
