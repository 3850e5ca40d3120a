// Vectors as wide as the including file's compiler options allow. Everything here and in the
// headers built on it is private to that file, since each file is compiled for other instructions.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#else
// GCC 12's own headers trip these warnings, wherever an intrinsic starts from an undefined vector.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>

#ifdef LEXCOUNT_SANITIZE  // with checks in every copy, a file takes minutes to compile
#define LEXCOUNT_UNROLL
#define LEXCOUNT_INLINE inline
#else
#define LEXCOUNT_UNROLL _Pragma("GCC unroll 16")
#define LEXCOUNT_INLINE [[gnu::always_inline]] inline
#endif

namespace lexcount {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16, kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kLanes = 8, kRegisters = 16;
#else
constexpr int kLanes = 4, kRegisters = 32;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));

LEXCOUNT_INLINE Floats spread(float value) { return value - Floats{}; }

// sum_across: lane r of the result is the sum of the lanes of rows[r].
#if defined(__AVX512F__)
LEXCOUNT_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
LEXCOUNT_INLINE Floats load_halves(const void* at) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(static_cast<const __m256i*>(at)));
}
LEXCOUNT_INLINE bool any_above(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
LEXCOUNT_INLINE Floats sum_across(const Floats* rows) {
  Floats eights[8], fours[4], twos[2];
  LEXCOUNT_UNROLL for (int i = 0; i < 8; ++i) {
    const int r = i / 2 + i % 2 * 8;  // undoes the order in which the steps below interleave
    eights[i] = _mm512_shuffle_f32x4(rows[r], rows[r + 4], 0x44) +
                _mm512_shuffle_f32x4(rows[r], rows[r + 4], 0xEE);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 4; ++i) {
    fours[i] = _mm512_shuffle_f32x4(eights[2 * i], eights[2 * i + 1], 0x88) +
               _mm512_shuffle_f32x4(eights[2 * i], eights[2 * i + 1], 0xDD);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 2; ++i) {
    twos[i] = _mm512_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0x44) +
              _mm512_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0xEE);
  }
  return _mm512_shuffle_ps(twos[0], twos[1], 0x88) + _mm512_shuffle_ps(twos[0], twos[1], 0xDD);
}
#elif defined(__AVX2__)
LEXCOUNT_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
LEXCOUNT_INLINE Floats load_halves(const void* at) {
  return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(at)));
}
LEXCOUNT_INLINE bool any_above(Floats a, Floats b) {
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}
LEXCOUNT_INLINE Floats sum_across(const Floats* rows) {
  Floats fours[4], twos[2];
  LEXCOUNT_UNROLL for (int r = 0; r < 4; ++r) {
    fours[r] = _mm256_blend_ps(rows[r], rows[r + 4], 0xF0) +
               _mm256_permute2f128_ps(rows[r], rows[r + 4], 0x21);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 2; ++i) {
    twos[i] = _mm256_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0x44) +
              _mm256_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0xEE);
  }
  return _mm256_shuffle_ps(twos[0], twos[1], 0x88) + _mm256_shuffle_ps(twos[0], twos[1], 0xDD);
}
#else
LEXCOUNT_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
LEXCOUNT_INLINE Floats load_halves(const void* at) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(static_cast<const uint16_t*>(at))));
}
LEXCOUNT_INLINE bool any_above(Floats a, Floats b) { return vmaxvq_u32(vcgtq_f32(a, b)); }
LEXCOUNT_INLINE Floats sum_across(const Floats* rows) {
  return vpaddq_f32(vpaddq_f32(rows[0], rows[1]), vpaddq_f32(rows[2], rows[3]));
}
#endif

// Into the second level of cache, which leaves the first to what is being read.
LEXCOUNT_INLINE void prefetch(const char* at, int64_t bytes) {
  for (int64_t line = 0; line < bytes; line += 64) __builtin_prefetch(at + line, 0, 2);
}

constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t parts(int64_t n, int64_t size) { return (n + size - 1) / size; }

// The size of the next part, when `left` things are to be cut evenly into parts of at most `most`.
constexpr int64_t even_part(int64_t left, int64_t most) { return parts(left, parts(left, most)); }

}  // namespace
}  // namespace lexcount
