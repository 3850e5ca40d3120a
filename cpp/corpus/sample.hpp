// The tokens that entropy, information content and the network are measured on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "corpus/passages.hpp"

namespace lexcount {

// Passages that lie fold after fold: fold f is the tokens from fold_edges[f] to below the next
// edge.
struct Sample {
  static constexpr size_t kFoldBits = 4, kFolds = size_t{1} << kFoldBits;

  Passages passages;
  std::span<const int64_t> fold_edges;
  size_t n_types;

  void check() const {
    passages.check();
    uint32_t top = 0;
    for (const uint32_t rank : passages.ranks) top = std::max(top, rank);
    if (top >= n_types || fold_edges.size() != kFolds + 1 || fold_edges.front() != 0 ||
        fold_edges.back() != passages.offsets.back() || !std::ranges::is_sorted(fold_edges)) {
      throw std::out_of_range("the types or the folds do not match the tokens");
    }
  }

  // Calls visit(begin, end, end of the passage, fold) for each stretch of one passage and one fold.
  template <class Visit>
  void each_stretch(Visit visit) const {
    uint32_t fold = 0;
    for (size_t j = 0; j < passages.size(); ++j) {
      const int64_t last = passages.offsets[j + 1];
      for (int64_t begin = passages.offsets[j]; begin < last;) {
        while (fold_edges[fold + 1] <= begin) ++fold;
        const int64_t end = std::min(last, fold_edges[fold + 1]);
        visit(static_cast<size_t>(begin), static_cast<size_t>(end), static_cast<size_t>(last),
              fold);
        begin = end;
      }
    }
  }
};

}  // namespace lexcount
