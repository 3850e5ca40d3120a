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

template <uint32_t kCount>
int32_t least_of(const int32_t* values) {
  __m256i eight = load_vector(values);
  for (uint32_t i = 8; i < kCount; i += 8) eight = _mm256_min_epi32(eight, load_vector(values + i));
  __m128i least = _mm_min_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
  least = _mm_min_epi32(least, _mm_shuffle_epi32(least, 0x4E));
  return _mm_cvtsi128_si32(_mm_min_epi32(least, _mm_shuffle_epi32(least, 0xB1)));
}

}  // namespace
}  // namespace lexcount
