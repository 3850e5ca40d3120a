#pragma once

#include <cstdint>
#include <numbers>

namespace lexcount {

// 2^x to 3 parts in 10^7, by Taylor's series about the nearest integer; 0 at x = -127. `Float` is a
// float or a vector of them, and `Bits` is as many unsigned integers.
template <typename Bits = uint32_t, typename Float>
static inline Float power_of_two(Float x) {
  constexpr float kRounder = 0x1.8p23f + 127;  // leaves the biased exponent in the low bits
  const Float rounded = x + kRounder;
  const Float t = (x - (rounded - kRounder)) * std::numbers::ln2_v<float>;
  const Float tail = 1.0f / 6 + t * (1.0f / 24 + t * (1.0f / 120 + t * (1.0f / 720)));
  const Float scale = __builtin_bit_cast(Float, __builtin_bit_cast(Bits, rounded) << 23);
  return scale * (1 + t * (1 + t * (0.5f + t * tail)));
}

}  // namespace lexcount
