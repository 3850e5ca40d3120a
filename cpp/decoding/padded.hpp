// ggml's own products, made independent of the batch. ggml picks a kernel by the number of columns,
// and its kernels round differently. So the columns are padded to a number that always gets the
// kernel for batches, and the product runs as a small graph of its own, on the calling thread.
#pragma once

#include <functional>

#include "decoding/kernels.hpp"

namespace lexcount {

// Gives the address of one of ggml's exported functions.
using FindSymbol = std::function<uintptr_t(const char*)>;

class PaddedProducts {
 public:
  explicit PaddedProducts(const FindSymbol& find);

  // Whether some rows of this matrix can be multiplied apart from the others.
  bool can_take(const ggml::Tensor& matrix) const;

  // `matrix` is the tensor that holds the product's rows. With `singly`, each column is multiplied
  // alone, which is faster where there are only one or two.
  void multiply(const ggml::Tensor& matrix, const Product& product, bool singly) const;

 private:
  void multiply_part(const ggml::Tensor& matrix, const Product& part, int64_t n_padded) const;

  void* (*begin_)(ggml::ArenaOptions);
  void (*end_)(void*);
  ggml::Tensor* (*new_matrix_)(void*, ggml::Type, int64_t, int64_t);
  ggml::Tensor* (*new_product_)(void*, ggml::Tensor*, ggml::Tensor*);
  void* (*new_graph_)(void*, size_t, bool);
  void (*add_to_graph_)(void*, ggml::Tensor*);
  ggml::Plan (*plan_)(const void*, int, void*);
  int (*compute_)(void*, ggml::Plan*);
  int64_t (*block_size_)(ggml::Type);
  const char* (*buffer_name_)(void*);
};

}  // namespace lexcount
