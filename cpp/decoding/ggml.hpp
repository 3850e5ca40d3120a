// The little of ggml's public C interface that the kernels use. llama-cpp-python is optional and
// built on the user's machine, so nothing links to it: Hook checks this layout at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lexcount::ggml {

// The GGUF format fixes these numbers.
enum Type : int {
  kF32 = 0,
  kF16 = 1,
  kQ4_0 = 2,
  kQ4_1 = 3,
  kQ5_0 = 6,
  kQ5_1 = 7,
  kQ8_0 = 8,
  kQ2_K = 10,
  kQ3_K = 11,
  kQ4_K = 12,
  kQ5_K = 13,
  kQ6_K = 14,
  kIQ4_NL = 20,
  kIQ4_XS = 23,
  kI32 = 26,
  kMXFP4 = 39
};

// The least precision that a node asks of its sums. Ours have 32 bits, which meets each of these.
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

// The parameters of flash attention.
struct AttentionOptions {
  float scale;
  float max_bias;  // of ALiBi, which lowers a score by its distance; 0 for none
  float softcap;   // 0 for none
  Precision precision;
  int32_t most_unmasked;  // a hint, which the mask repeats
};

using CustomOp = void (*)(Tensor* node, int thread, int n_threads, void* user);

struct ArenaOptions {
  size_t bytes;
  void* memory;
  bool shapes_only;
};

struct Plan {
  size_t work_bytes;
  char* work;
  char rest[240];  // more than ggml's, which only ggml reads
};

}  // namespace lexcount::ggml
