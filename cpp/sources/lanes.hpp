// Sixteen bytes at once, with the instructions that every x86-64 and Arm64 processor has.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define LEXCOUNT_LANES_SSE2
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LEXCOUNT_LANES_NEON
#endif

namespace lexcount {

// Comparisons give 0xFF in each lane where they hold. `first` is the lowest such lane, or kWidth.
struct Lanes {
  static constexpr size_t kWidth = 16;

#if defined(LEXCOUNT_LANES_SSE2)
  __m128i bytes;
  static Lanes all(char byte) { return {_mm_set1_epi8(byte)}; }
  Lanes operator|(Lanes other) const { return {_mm_or_si128(bytes, other.bytes)}; }
  Lanes operator&(Lanes other) const { return {_mm_and_si128(bytes, other.bytes)}; }
  Lanes equals(char byte) const { return {_mm_cmpeq_epi8(bytes, all(byte).bytes)}; }
  size_t first() const { return std::countr_zero(_mm_movemask_epi8(bytes) | 0x10000u); }
#elif defined(LEXCOUNT_LANES_NEON)
  uint8x16_t bytes;
  static Lanes all(char byte) { return {vdupq_n_u8(byte)}; }
  Lanes operator|(Lanes other) const { return {vorrq_u8(bytes, other.bytes)}; }
  Lanes operator&(Lanes other) const { return {vandq_u8(bytes, other.bytes)}; }
  Lanes equals(char byte) const { return {vceqq_u8(bytes, all(byte).bytes)}; }
  size_t first() const {
    // The narrowing shift leaves four bits a lane.
    const uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(bytes), 4);
    return std::countr_zero(vget_lane_u64(vreinterpret_u64_u8(nibbles), 0)) / 4;
  }
#else
  std::array<char, kWidth> bytes;
  template <class Rule>
  static Lanes each(Rule rule) {
    Lanes lanes;
    for (size_t i = 0; i < kWidth; ++i) lanes.bytes[i] = static_cast<char>(rule(i));
    return lanes;
  }
  static Lanes all(char byte) {
    return each([&](size_t) { return byte; });
  }
  Lanes operator|(Lanes other) const {
    return each([&](size_t i) { return bytes[i] | other.bytes[i]; });
  }
  Lanes operator&(Lanes other) const {
    return each([&](size_t i) { return bytes[i] & other.bytes[i]; });
  }
  Lanes equals(char byte) const {
    return each([&](size_t i) { return -(bytes[i] == byte); });
  }
  size_t first() const { return std::ranges::find(bytes, '\xFF') - bytes.begin(); }
#endif

  // Lanes at or past `end` read as zero.
  static Lanes load(const char* at, const char* end) {
    Lanes lanes;
    if (end - at >= static_cast<ptrdiff_t>(kWidth)) [[likely]] {
      std::memcpy(&lanes.bytes, at, kWidth);
    } else {
      char padded[kWidth] = {};
      std::copy(at, end, padded);
      std::memcpy(&lanes.bytes, padded, kWidth);
    }
    return lanes;
  }
  void store(char* at) const { std::memcpy(at, &bytes, kWidth); }
  Lanes controls() const { return (*this & all('\xE0')).equals(0); }
};

// The first byte that `marks` picks out, or `end`.
template <class Marks>
const char* find_first(const char* at, const char* end, Marks marks) {
  while (at < end) {
    const size_t lane = marks(Lanes::load(at, end)).first();
    const size_t left = end - at;
    if (lane < Lanes::kWidth || left <= Lanes::kWidth) return at + std::min(lane, left);
    at += Lanes::kWidth;
  }
  return end;
}

}  // namespace lexcount
