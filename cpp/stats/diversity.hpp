// The measures of lexical diversity that read tokens in order: MATTR and MTLD.
#pragma once

#include <cstdint>
#include <span>

#include "stats/folds.hpp"

namespace lexcount {

constexpr int64_t kWholeFactor = 1 << 20;  // parts of a factor are whole numbers, so sums are exact

// One fold's sums. No window or run reaches from one passage into the next.
struct DiversitySums {
  int64_t window_types, window_tokens;  // over all windows: MATTR is their ratio
  int64_t windowed;                     // the tokens of passages that hold a window
  // A run is a factor once its type-token ratio falls to 0.72, and a passage's last run is the
  // part of a factor that it has gone. MTLD is tokens over factors, read forwards and backwards.
  struct {
    int64_t tokens, factors;
  } runs[2];
};

// Adds to the sums of each fold. Passages shorter than `shortest` give no runs.
void tally_diversity(const FoldedPassages& batch, size_t n_types, int64_t window, int64_t shortest,
                     std::span<DiversitySums> sums);

}  // namespace lexcount
