// A matrix times some vectors. Every kernel gives each output the very bits that ggml's own dot
// product gives it, so the number of vectors, and so the batch size, cannot change a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "decoding/ggml.hpp"

#if defined(__x86_64__) && defined(__GNUC__)
#define LEXCOUNT_X86_PRODUCTS 1
#endif

namespace lexcount {

struct Column {
  const float* in;
  float* out;
};

struct Product {
  const char* matrix;
  size_t row_stride;
  int64_t first_row, end_row;
  int64_t width;
  std::span<const Column> columns;

  const char* row(int64_t index) const { return matrix + index * row_stride; }
};

// A kernel takes whole tiles of rows, and for 16-bit floats whole steps of width.
using ProductKernel = void(const Product& product, ggml::Quantize quantize);
inline constexpr int64_t kTileRows = 16;
inline constexpr int64_t kHalfStep = 64;

#ifdef LEXCOUNT_X86_PRODUCTS
ProductKernel multiply_q8_avx512, multiply_halves_avx512, multiply_q8_avx2, multiply_halves_avx2;
#endif

}  // namespace lexcount
