// Histograms of the gaps between a type's uses, each measured against its own document's rate.
#pragma once

#include "order/folds.hpp"

namespace lexcount {

// If a document of L tokens uses a type k times in random places, a gap exceeds t tokens with
// probability C(L - t, k) / C(L, k). Minus the logarithm of that is the gap's rescaled length. It
// is exponential with mean 1 whatever k and L are, so gaps from short and long documents can be
// pooled, although a short document cannot hold a long gap. A gap of t tokens is first spread
// evenly over (t - 1, t), by a number that the passage's key decides.
//
// The edges of the bins are 0, then 1.5, 2, 3, 4, 6, 8 ... times 2^-12, and infinity.
constexpr size_t kGapBins = 40;
constexpr int kGapBinsStart = -12;

struct GapTable {
  uint32_t* counts;  // [fold][type][bin]
  size_t folds;      // 1 adds all folds up
  uint32_t first_rank, types;
};

// Passages shorter than `shortest` are left out.
void add_gaps(const FoldedPassages& passages, std::span<const uint64_t> keys, size_t shortest,
              GapTable table);

}  // namespace lexcount
