// A key in one 256-bit register, hashed by AES rounds. The AVX2 and AVX-512 kernels share it.
#pragma once

#include <immintrin.h>

#include "simd/kernel.hpp"

namespace lexcount {
namespace {

struct X86Key {
  __m256i bytes;

  static __m256i vector(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  X86Key(const uint8_t* text, const KeyShape& shape)
      : bytes(_mm256_or_si256(_mm256_and_si256(vector(text), vector(&shape.keep)),
                              vector(&shape.size))) {}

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

}  // namespace
}  // namespace lexcount
