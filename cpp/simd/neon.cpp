#if defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>

#include <bit>

#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/find_short.hpp"
#include "simd/portable_key.hpp"
#include "simd/tally.hpp"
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

// See portable_lanes.hpp. Nothing negative is compared.
struct IntLanes {
  uint32x4_t low, high;

  static IntLanes all(int32_t value) {
    const uint32x4_t four = vdupq_n_u32(static_cast<uint32_t>(value));
    return {four, four};
  }
  static IntLanes load(const uint32_t* from) { return {vld1q_u32(from), vld1q_u32(from + 4)}; }
  static void load_transposed(const uint8_t* base, const uint32_t* offsets, IntLanes* out) {
    const auto four = [&](int first, uint32x4_t IntLanes::* half) {
      const auto row = [&](int i) {
        return vreinterpretq_u32_u8(vld1q_u8(base + offsets[first + i]));
      };
      const uint32x4x2_t even = vzipq_u32(row(0), row(2)), odd = vzipq_u32(row(1), row(3));
      for (int k = 0; k < 2; ++k) {
        out[2 * k].*half = vzip1q_u32(even.val[k], odd.val[k]);
        out[2 * k + 1].*half = vzip2q_u32(even.val[k], odd.val[k]);
      }
    };
    four(0, &IntLanes::low);
    four(4, &IntLanes::high);
  }
  void store(uint32_t* to) const { vst1q_u32(to, low), vst1q_u32(to + 4, high); }
  IntLanes operator+(IntLanes b) const { return {vaddq_u32(low, b.low), vaddq_u32(high, b.high)}; }
  IntLanes operator-(IntLanes b) const { return {vsubq_u32(low, b.low), vsubq_u32(high, b.high)}; }
  IntLanes operator*(IntLanes b) const { return {vmulq_u32(low, b.low), vmulq_u32(high, b.high)}; }
  IntLanes operator==(IntLanes b) const { return {vceqq_u32(low, b.low), vceqq_u32(high, b.high)}; }
  IntLanes operator&(IntLanes b) const { return {vandq_u32(low, b.low), vandq_u32(high, b.high)}; }
  IntLanes operator>(IntLanes b) const { return {vcgtq_u32(low, b.low), vcgtq_u32(high, b.high)}; }
  IntLanes min(IntLanes b) const { return {vminq_u32(low, b.low), vminq_u32(high, b.high)}; }
  template <int kBits>
  IntLanes left() const {
    return {vshlq_n_u32(low, kBits), vshlq_n_u32(high, kBits)};
  }
  template <int kBits>
  IntLanes right() const {
    return {vshrq_n_u32(low, kBits), vshrq_n_u32(high, kBits)};
  }
  IntLanes low_bits(IntLanes counts) const {
    const auto keep = [](uint32x4_t values, uint32x4_t bits) {
      const int32x4_t shifts = vmaxq_s32(vreinterpretq_s32_u32(bits), vdupq_n_s32(0));
      return vbicq_u32(values, vshlq_u32(vdupq_n_u32(~0u), shifts));
    };
    return {keep(low, counts.low), keep(high, counts.high)};
  }
  IntLanes running_sums() const {
    const auto sums = [](uint32x4_t values) {
      const uint32x4_t twos = vaddq_u32(values, vextq_u32(vdupq_n_u32(0), values, 3));
      return vaddq_u32(twos, vextq_u32(vdupq_n_u32(0), twos, 2));
    };
    const uint32x4_t first = sums(low);
    return {first, vaddq_u32(sums(high), vdupq_laneq_u32(first, 3))};
  }
  IntLanes last() const { return {vdupq_laneq_u32(high, 3), vdupq_laneq_u32(high, 3)}; }
  IntLanes choose(IntLanes yes, IntLanes no) const {
    return {vbslq_u32(low, yes.low, no.low), vbslq_u32(high, yes.high, no.high)};
  }
  uint32_t bits() const {
    constexpr uint32_t kBits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    const IntLanes chosen = *this & load(kBits);
    return vaddvq_u32(vorrq_u32(chosen.low, chosen.high));
  }
};

}  // namespace

const Kernel kNeonKernel{"neon",
                         cut<Block>,
                         find_keys<PortableKeys>,
                         find_short<IntLanes>,
                         tally<IntLanes>,
                         merge_in_rounds<IntLanes>};

}  // namespace lexcount
#endif
