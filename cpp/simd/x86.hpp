// What the AVX2 and AVX-512 kernels share.
#pragma once

#include <immintrin.h>

#include "simd/kernel.hpp"

namespace lexcount {
namespace {

// A key in one register, hashed by AES rounds.
struct X86Key {
  __m256i bytes;

  static __m256i vector(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  X86Key() = default;
  X86Key(const uint8_t* text, uint32_t size) {
    const KeyShape& shape = kKeyShapes.of_size[size];
    bytes = _mm256_or_si256(_mm256_and_si256(vector(text), vector(&shape.keep)), vector(&shape.size));
  }

  // Two rounds carry each input byte to every output byte.
  uint32_t hash(uint64_t seed) const {
    const __m128i salt = _mm_set1_epi64x(static_cast<long long>(seed));
    const __m128i head = _mm_xor_si128(_mm256_castsi256_si128(bytes), salt);
    const __m128i both = _mm_aesenc_si128(head, _mm256_extracti128_si256(bytes, 1));
    return static_cast<uint32_t>(
        _mm_cvtsi128_si32(_mm_aesenc_si128(_mm_aesenc_si128(both, salt), salt)));
  }
  bool equals(const Key& key) const {
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, vector(&key))) == -1;
  }
};

template <uint32_t kCount>
int32_t least_of(const int32_t* values) {
  __m256i eight = X86Key::vector(values);
  for (uint32_t i = 8; i < kCount; i += 8) eight = _mm256_min_epi32(eight, X86Key::vector(values + i));
  __m128i least = _mm_min_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
  least = _mm_min_epi32(least, _mm_shuffle_epi32(least, 0x4E));
  return _mm_cvtsi128_si32(_mm_min_epi32(least, _mm_shuffle_epi32(least, 0xB1)));
}

}  // namespace
}  // namespace lexcount
