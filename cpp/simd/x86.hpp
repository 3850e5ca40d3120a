// What the AVX2 and AVX-512 kernels share.
#pragma once

#include <immintrin.h>

#include "simd/kernel.hpp"

namespace lexcount {
namespace {

inline __m256i load_vector(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

struct X86Keys {
  static void make(const uint8_t* text, const KeyShape& shape, Key& key) {
    const __m256i kept = _mm256_and_si256(load_vector(text), load_vector(&shape.keep));
    _mm256_store_si256(reinterpret_cast<__m256i*>(&key),
                       _mm256_or_si256(kept, load_vector(&shape.size)));
  }
};

// See portable_lanes.hpp.
struct IntLanes {
  __m256i values;

  static IntLanes all(int32_t value) { return {_mm256_set1_epi32(value)}; }
  static IntLanes load(const uint32_t* from) { return {load_vector(from)}; }
  static void load_transposed(const uint8_t* base, const uint32_t* offsets, IntLanes* out) {
    const auto two = [&](int i) {
      const auto row = [&](int k) {
        return _mm_loadu_si128(reinterpret_cast<const __m128i*>(base + offsets[k]));
      };
      return _mm256_inserti128_si256(_mm256_castsi128_si256(row(i)), row(i + 4), 1);
    };
    const __m256i a = two(0), b = two(1), c = two(2), d = two(3);
    const __m256i low_ab = _mm256_unpacklo_epi32(a, b), low_cd = _mm256_unpacklo_epi32(c, d);
    const __m256i high_ab = _mm256_unpackhi_epi32(a, b), high_cd = _mm256_unpackhi_epi32(c, d);
    out[0] = {_mm256_unpacklo_epi64(low_ab, low_cd)};
    out[1] = {_mm256_unpackhi_epi64(low_ab, low_cd)};
    out[2] = {_mm256_unpacklo_epi64(high_ab, high_cd)};
    out[3] = {_mm256_unpackhi_epi64(high_ab, high_cd)};
  }
  void store(uint32_t* to) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), values); }
  IntLanes operator+(IntLanes other) const { return {_mm256_add_epi32(values, other.values)}; }
  IntLanes operator-(IntLanes other) const { return {_mm256_sub_epi32(values, other.values)}; }
  IntLanes operator*(IntLanes other) const { return {_mm256_mullo_epi32(values, other.values)}; }
  IntLanes operator==(IntLanes other) const { return {_mm256_cmpeq_epi32(values, other.values)}; }
  IntLanes operator&(IntLanes other) const { return {_mm256_and_si256(values, other.values)}; }
  IntLanes operator>(IntLanes other) const { return {_mm256_cmpgt_epi32(values, other.values)}; }
  IntLanes min(IntLanes other) const { return {_mm256_min_epi32(values, other.values)}; }
  template <int kBits>
  IntLanes left() const {
    return {_mm256_slli_epi32(values, kBits)};
  }
  template <int kBits>
  IntLanes right() const {
    return {_mm256_srli_epi32(values, kBits)};
  }
  IntLanes low_bits(IntLanes counts) const {
    const __m256i shifts = _mm256_max_epi32(counts.values, _mm256_setzero_si256());
    return {_mm256_andnot_si256(_mm256_sllv_epi32(all(-1).values, shifts), values)};
  }
  IntLanes running_sums() const {
    const __m256i twos = _mm256_add_epi32(values, _mm256_slli_si256(values, 4));
    const __m256i fours = _mm256_add_epi32(twos, _mm256_slli_si256(twos, 8));
    const __m256i low_half = _mm256_permute2x128_si256(fours, fours, 0x08);
    return {_mm256_add_epi32(fours, _mm256_shuffle_epi32(low_half, 0xFF))};
  }
  IntLanes last() const { return {_mm256_permutevar8x32_epi32(values, all(kLanes - 1).values)}; }
  IntLanes choose(IntLanes yes, IntLanes no) const {
    return {_mm256_castps_si256(_mm256_blendv_ps(_mm256_castsi256_ps(no.values),
                                                 _mm256_castsi256_ps(yes.values),
                                                 _mm256_castsi256_ps(values)))};
  }
  uint32_t bits() const {
    return static_cast<uint32_t>(_mm256_movemask_ps(_mm256_castsi256_ps(values)));
  }
};

}  // namespace
}  // namespace lexcount
