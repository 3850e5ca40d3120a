// Picks the kernel for a product.
#pragma once

#include <functional>

#include "decoding/product.hpp"

namespace lexcount {

// Gives the address of one of ggml's exported functions.
using FindSymbol = std::function<uintptr_t(const char*)>;

class Multiplier {
 public:
  // A wide kernel is used only if it matches this build of ggml bit for bit on a trial product.
  Multiplier(const FindSymbol& find, bool allow_wide);

  bool supports(ggml::Type type) const;
  bool is_wide(ggml::Type type) const {
    return (type == ggml::kQ8_0 && wide_q8_) || (type == ggml::kF16 && wide_halves_);
  }
  void multiply(ggml::Type type, Product product) const;

 private:
  void multiply_by_dots(ggml::Type type, const Product& product) const;
  bool agrees_with_dots(ggml::Type type) const;

  const ggml::Traits* (*traits_)(ggml::Type);
  size_t (*row_bytes_)(ggml::Type, int64_t);
  bool wide_q8_ = false, wide_halves_ = false;
};

}  // namespace lexcount
