// The decoding kernels of one instruction set. Each computes a token's numbers from that token
// alone, in a fixed order, so neither the batch nor the threads can change a bit of them.
#pragma once

#include <span>
#include <vector>

#include "decoding/ggml.hpp"

namespace lexcount {

struct Column {
  const float* in;
  float* out;
};

// Some rows of a matrix times some vectors.
struct Product {
  const char* matrix;
  size_t row_stride;
  int64_t n_rows, width;
  int64_t first_row, end_row;
  std::span<const Column> columns;
};

// Threads share a matrix in multiples of this, and a kernel needs at least so many rows.
inline constexpr int64_t kRowStep = 32;

// Some tokens of one sequence attend to some heads of its cache, which holds 16-bit floats.
struct Attention {
  const ggml::Tensor *queries, *keys, *values, *mask, *out;
  const float* sinks;  // for each head a score that draws attention and adds no value, or null
  ggml::AttentionOptions options;
  int64_t sequence, first_token, end_token, first_head, end_head;
};

// The cache is read in blocks of so many cells, one cell for each earlier token.
inline constexpr int kBlockCells = 32;

using ProductKernel = void(const Product&);

struct DecodingKernels {
  const char* name;
  ProductKernel* (*product_for)(ggml::Type);  // gives null for a type without a kernel
  void (*attend)(const Attention&);
};

// A function that is null is left to ggml. So is every function of a set that was not compiled.
extern const DecodingKernels kAvx512Decoding, kAvxVnniDecoding, kAvx2Decoding, kNeonDecoding;

// Those that this processor runs, fastest first. The last, "scalar", leaves everything to ggml.
const std::vector<const DecodingKernels*>& decoding_kernels();

// Memory of this thread, aligned for any vector, that lasts until the next call.
char* scratch(size_t bytes);

}  // namespace lexcount
