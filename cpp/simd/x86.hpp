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

struct IntLanes {
  __m256i values;

  static IntLanes all(int32_t value) { return {_mm256_set1_epi32(value)}; }
  static IntLanes load(const uint32_t* from) { return {load_vector(from)}; }
  void store(uint32_t* to) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), values); }
  IntLanes operator+(IntLanes other) const { return {_mm256_add_epi32(values, other.values)}; }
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
  IntLanes choose(IntLanes yes, IntLanes no) const {
    return {_mm256_castps_si256(_mm256_blendv_ps(_mm256_castsi256_ps(no.values),
                                                 _mm256_castsi256_ps(yes.values),
                                                 _mm256_castsi256_ps(values)))};
  }
  bool any() const { return _mm256_movemask_epi8(values) != 0; }
};

}  // namespace
}  // namespace lexcount
