// What the AVX-512 kernels share.
#pragma once

// GCC 12's own headers trip these warnings, wherever an intrinsic starts from an undefined vector.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <immintrin.h>

#define LEXCOUNT_WIDE __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni,f16c")))
#define LEXCOUNT_UNROLL _Pragma("GCC unroll 16")
