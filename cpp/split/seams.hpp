// Which neighbouring three-byte characters a vocabulary's tokens span. No merge crosses between the
// others, so text without spaces may be cut there.
#pragma once

#include <cstdint>

#include "support/bits.hpp"

namespace lexcount {

// Two sets of bits: for tokens that hold both characters whole, and for those that hold a part.
struct Seams {
  static constexpr unsigned kPairBits = 19;

  uint8_t spanned_pairs[1 << (kPairBits - 3)];
  uint8_t spanned_bytes[1 << 13];
};

// Both take the six bytes of two characters, the first in the lowest byte. They are static for the
// reason given in bits.hpp.
static inline uint32_t spanned_pair_bit(uint64_t six) {
  return static_cast<uint32_t>(six * kGoldenRatio >> (64 - Seams::kPairBits));
}
static inline uint32_t spanned_bytes_bit(uint64_t six) {
  return (six >> 16 & 0x3F) << 10 | (six >> 24 & 0xF) << 6 | (six >> 32 & 0x3F);
}

// False if no merge can cross between the two characters at `six`. Reads eight bytes.
static inline bool may_join(const Seams& seams, const uint8_t* six) {
  const uint64_t bytes = low_bytes(load<uint64_t>(six), 6);
  const uint32_t pair = spanned_pair_bit(bytes), part = spanned_bytes_bit(bytes);
  return (seams.spanned_pairs[pair / 8] >> pair % 8 | seams.spanned_bytes[part / 8] >> part % 8) &
         1;
}

}  // namespace lexcount
