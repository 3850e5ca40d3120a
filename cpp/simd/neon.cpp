#if defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>

#include <bit>

#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/portable_key.hpp"
#include "split/cut_masks.hpp"

namespace lexcount {
namespace {

struct Block {
  uint8x16x4_t bytes;  // de-interleaved: lane i of vector j holds byte 4i + j

  explicit Block(const uint8_t* text) : bytes(vld4q_u8(text)) {}

  // Shifts gather four results into each lane's two nibbles; narrowing keeps one nibble a lane.
  template <class Test>
  Mask where(Test test) const {
    const uint8x16_t low = vsriq_n_u8(test(bytes.val[1]), test(bytes.val[0]), 1);
    const uint8x16_t high = vsriq_n_u8(test(bytes.val[3]), test(bytes.val[2]), 1);
    const uint8x16_t four = vsriq_n_u8(high, low, 2);
    const uint8x8_t packed = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(packed), 0);
  }
  Mask equal(uint8_t byte) const {
    return where([&](uint8x16_t part) { return vceqq_u8(part, vdupq_n_u8(byte)); });
  }
  Mask plane(int bit) const {
    const uint8x16_t chosen = vdupq_n_u8(static_cast<uint8_t>(1 << bit));
    return where([&](uint8x16_t part) { return vtstq_u8(part, chosen); });
  }
  Mask between(uint8_t low, uint8_t high) const {
    const uint8x16_t width = vdupq_n_u8(static_cast<uint8_t>(high - low));
    return where([&](uint8x16_t part) { return vcleq_u8(vsubq_u8(part, vdupq_n_u8(low)), width); });
  }

  template <uint32_t kCount>
  static int32_t least(const int32_t* values) {
    int32x4_t found = vld1q_s32(values);
    for (uint32_t i = 4; i < kCount; i += 4) found = vminq_s32(found, vld1q_s32(values + i));
    return vminvq_s32(found);
  }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    for (uint32_t bit = kContext; bit < kContext + kBlockStride; bit += 8) {
      const uint32_t byte = mask >> bit & 0xFF;
      const uint32x4_t base = vdupq_n_u32(offset + bit);
      vst1q_u32(out, vaddq_u32(vld1q_u32(kBitPositions.of_byte[byte]), base));
      vst1q_u32(out + 4, vaddq_u32(vld1q_u32(kBitPositions.of_byte[byte] + 4), base));
      out += std::popcount(byte);
    }
    return out;
  }
};

}  // namespace

const Kernel kNeonKernel{"neon", cut<Block>, find_keys<PortableKeys>, merge_in_rounds<Block>};

}  // namespace lexcount
#endif
