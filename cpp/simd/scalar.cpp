// The reference kernel: plain C++.
#include <bit>

#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/find_short.hpp"
#include "simd/portable_key.hpp"
#include "simd/portable_lanes.hpp"
#include "simd/tally.hpp"
#include "split/cut_masks.hpp"

namespace lexcount {
namespace {

struct Block {
  const uint8_t* bytes;

  explicit Block(const uint8_t* text) : bytes(text) {}
  Mask between(uint8_t low, uint8_t high) const {
    Mask mask = 0;
    for (int i = 0; i < 64; ++i) mask |= Mask{low <= bytes[i] && bytes[i] <= high} << i;
    return mask;
  }
  // The product gathers the low bits of eight bytes in its top byte.
  Mask plane(int bit) const {
    Mask mask = 0;
    for (int i = 0; i < 64; i += 8) {
      const uint64_t bits = load<uint64_t>(bytes + i) >> bit & 0x0101010101010101;
      mask |= bits * 0x0102040810204080 >> 56 << i;
    }
    return mask;
  }
  Mask equal(uint8_t byte) const { return between(byte, byte); }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    for (; mask; mask &= mask - 1) *out++ = offset + static_cast<uint32_t>(std::countr_zero(mask));
    return out;
  }
};

}  // namespace

const Kernel kScalarKernel{"scalar",
                           cut<Block>,
                           find_keys<PortableKeys>,
                           find_short<IntLanes>,
                           tally<IntLanes>,
                           merge_in_rounds<IntLanes>};

}  // namespace lexcount
