// Taylor's law within each passage: how every type's count varies from window to window.
#pragma once

#include "order/folds.hpp"

namespace lexcount {

// The sums for a line through the types whose count varies, where x is the logarithm of a type's
// mean count in a window, and y that of its standard deviation. Products are about the means.
struct LineSums {
  double n, x, y, xx, xy, yy;
};

// All windows, and then the 15 pairs of complementary halves of the 16 folds, as stats/blocks.py
// orders them.
constexpr size_t kSubsets = 2 * kFolds - 1;

struct WindowResults {
  std::span<int64_t> types;  // in each passage
  LineSums* lines;           // one for a passage with a fold, kSubsets for one that is cut
};

// Passage i has windows of `windows[i]` tokens, which do not overlap, or none if that is 0. Tokens
// past the last whole window count only towards its types, and a negative window skips it.
void measure_windows(const FoldedPassages& passages, std::span<const int64_t> windows,
                     WindowResults results);

}  // namespace lexcount
