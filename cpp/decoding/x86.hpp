// What the x86 kernels share.
#pragma once

// GCC 12's own headers trip these warnings, wherever an intrinsic starts from an undefined vector.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <immintrin.h>

#include <algorithm>
#include <cstdint>

#include "decoding/product.hpp"

#define LEXCOUNT_FOR_AVX2 __attribute__((target("avx2,fma,f16c")))
#define LEXCOUNT_FOR_AVX512 \
  __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512vl,avx512vnni")))
#define LEXCOUNT_UNROLL _Pragma("GCC unroll 16")

namespace lexcount {

inline constexpr int kQ8Values = 32;

struct Q8Block {
  uint16_t scale;
  int8_t values[kQ8Values];
};

LEXCOUNT_FOR_AVX2 inline __m256i load_values(const Q8Block& block) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block.values));
}

// How far ahead to prefetch a matrix of 16-bit floats: whole rows, about 4 KiB of them.
inline size_t bytes_ahead(const Product& product) {
  return std::max<int64_t>(1, 2048 / product.width) * product.row_stride;
}

}  // namespace lexcount
