// The little of ggml's public C interface that the kernels use. llama-cpp-python is optional and
// built on the user's machine, so nothing links to it: Kernels checks this layout at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lexcount::ggml {

// The GGUF format fixes these numbers.
enum Type : int { kF32 = 0, kF16 = 1, kQ8_0 = 8, kI32 = 26 };

// A product's parameters. The first is the least precision of its sums, which 32-bit ones meet.
enum Precision : int32_t { kAnyPrecision = 0, kF32Sums = 10, kBF16Sums = 15, kF16Sums = 20 };

struct Tensor {
  Type type;
  void* buffer;
  int64_t shape[4];
  size_t stride[4];  // in bytes
  int op;
  int32_t op_params[16];
  int32_t flags;
  Tensor* inputs[10];
  Tensor* view_of;
  size_t view_offset;
  char* data;
  char name[64];
  void* repacked;
  char padding[8];

  template <typename T>
  T* row(int64_t i1, int64_t i2 = 0, int64_t i3 = 0) const {
    return reinterpret_cast<T*>(data + i1 * stride[1] + i2 * stride[2] + i3 * stride[3]);
  }
};

using Quantize = void (*)(const float* values, void* blocks, int64_t n);
using CustomOp = void (*)(Tensor* node, int thread, int n_threads, void* user);

struct Traits {
  Quantize quantize;
  void (*dot)(int n, float* out, size_t, const void* x, size_t, const void* y, size_t, int rows);
  Type partner;  // the type that `dot` wants for y
};

struct ArenaOptions {
  size_t bytes;
  void* memory;
  bool shapes_only;
};

}  // namespace lexcount::ggml
