// Makes the products and the attention of llama.cpp's graph independent of the batch. llama.cpp
// shows each node to a callback before computing it; there a node is turned into one of ggml's
// custom operations, which runs our kernel or, where we have none, ggml's on a padded batch.
#pragma once

#include "decoding/padded.hpp"

namespace lexcount {

// One for each llama.cpp context, which it must outlive.
class Hook {
 public:
  // Throws std::runtime_error if this build of ggml lays out its tensors otherwise.
  Hook(const FindSymbol& find, const DecodingKernels& kernels);
  Hook(const Hook&) = delete;

  // llama.cpp's cb_eval, with `this` as its user data.
  static bool visit(ggml::Tensor* node, bool before, void* self);

  // Whether flash attention was left to ggml, whose sums follow the batch once texts are long.
  bool declined_attention = false;

 private:
  bool takes_product(const ggml::Tensor& node) const;
  bool takes_attention(const ggml::Tensor& node) const;
  void multiply(const ggml::Tensor& matrix, const Product& product, bool singly) const;
  static void product(ggml::Tensor* node, int thread, int n_threads, void* self);
  static void experts(ggml::Tensor* node, int thread, int n_threads, void* self);
  static void attention(ggml::Tensor* node, int thread, int n_threads, void* self);

  const DecodingKernels& kernels_;
  PaddedProducts padded_;
  int product_op_, experts_op_, attention_op_;
  ggml::Tensor our_product_, our_experts_, our_attention_;  // made by ggml, to copy from
};

}  // namespace lexcount
