// Runs the matrix products of llama.cpp's graph on our kernels. llama.cpp shows each node to a
// callback before computing it; there a product is turned into one of ggml's custom operations.
#pragma once

#include "decoding/multiplier.hpp"

namespace lexcount {

// One for each llama.cpp context, which it must outlive.
class Kernels {
 public:
  // Throws std::runtime_error if this build of ggml lays out its tensors otherwise.
  Kernels(const FindSymbol& find, int most_bits);
  Kernels(const Kernels&) = delete;

  // llama.cpp's cb_eval, with `this` as its user data.
  static bool visit(ggml::Tensor* node, bool before, void* self);

  const Multiplier& multiplier() const { return multiplier_; }

  // A prompt is read apart from the batch, so ggml's kernels for many tokens may serve it.
  bool reading_prompt = false;

 private:
  bool takes(const ggml::Tensor& node) const;
  static void multiply(ggml::Tensor* node, int thread, int n_threads, void* self);
  static void multiply_experts(ggml::Tensor* node, int thread, int n_threads, void* self);

  Multiplier multiplier_;
  int product_op_, experts_op_, softmax_op_;
  ggml::Tensor our_product_, our_experts_;  // made by ggml, to copy the operation from
};

}  // namespace lexcount
