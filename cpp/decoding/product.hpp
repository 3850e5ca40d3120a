// A matrix times some vectors. Every kernel gives each output the very bits that ggml's own dot
// product gives it, so the number of vectors, and so the batch size, cannot change a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "decoding/ggml.hpp"

#if defined(__x86_64__) && defined(__GNUC__)
#define LEXCOUNT_WIDE_PRODUCTS 1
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

// The wide kernels need AVX-512 with VNNI, and take whole tiles of rows and steps of width.
inline constexpr int64_t kTileRows = 16;
inline constexpr int64_t kHalfStep = 64;

#ifdef LEXCOUNT_WIDE_PRODUCTS
void multiply_q8_wide(const Product& product, ggml::Quantize quantize);
void multiply_halves_wide(const Product& product);
#endif

}  // namespace lexcount
