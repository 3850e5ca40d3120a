// Passages as the laws of order read them, each with its place among the resampling folds.
#pragma once

#include "corpus/passages.hpp"

namespace lexcount {

using Tokens = std::span<const uint32_t>;

constexpr size_t kFolds = 16;

// A passage too large for one fold has the fold -1, and is cut into an equal part for each fold.
struct FoldedPassages : Passages {
  std::span<const int64_t> folds;

  size_t parts(size_t i) const { return folds[i] < 0 ? kFolds : 1; }
  size_t fold(size_t i, size_t part) const { return folds[i] < 0 ? part : size_t(folds[i]); }

  void check() const {
    Passages::check();
    bool valid = folds.size() == size() && ranks.size() < (1u << 31);
    for (const int64_t fold : folds) valid &= fold < int64_t{kFolds};
    if (!valid) throw std::out_of_range("the folds do not match the passages");
  }
};

}  // namespace lexcount
