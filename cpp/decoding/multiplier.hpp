// Picks the kernel for a product.
#pragma once

#include <functional>

#include "decoding/product.hpp"

namespace lexcount {

// Gives the address of one of ggml's exported functions.
using FindSymbol = std::function<uintptr_t(const char*)>;

class Multiplier {
 public:
  // Takes the widest kernels of at most `most_bits` that match this build of ggml, bit for bit, on
  // a trial product. Other types, and other machines, get ggml's dot products. Throws
  // std::runtime_error if this build lays out its table of them otherwise.
  Multiplier(const FindSymbol& find, int most_bits);

  bool supports(ggml::Type type) const;
  int vector_bits(ggml::Type type) const { return kernel_for(type).bits; }  // 0 without a kernel
  void multiply(ggml::Type type, Product product) const;

 private:
  struct Kernel {
    ProductKernel* multiply = nullptr;
    int bits = 0;
  };

  Kernel kernel_for(ggml::Type type) const {
    return type == ggml::kQ8_0 ? q8_ : type == ggml::kF16 ? halves_ : Kernel{};
  }
  void multiply_by_dots(ggml::Type type, const Product& product) const;
  bool agrees_with_dots(ggml::Type type, ProductKernel* kernel) const;

  const ggml::Traits* (*traits_)(ggml::Type);
  size_t (*row_bytes_)(ggml::Type, int64_t);
  Kernel q8_, halves_;
};

}  // namespace lexcount
