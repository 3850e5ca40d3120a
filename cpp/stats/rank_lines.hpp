// The straight lines that describe a ranked sample on logarithmic axes.
#pragma once

#include <vector>

#include "stats/spectrum.hpp"

namespace lexcount {

// `quality` is R², or for the cumulative line the mean relative gap to it. NaN marks no line.
struct RankLine {
  double slope, intercept, quality;
};

struct RankLines {
  RankLine by_type;     // ln count on ln rank, one point a type
  RankLine by_bin;      // the same through bins of rank, which weighs each decade alike
  RankLine cumulative;  // ln(types with count ≥ k) on ln k, one point for each distinct k
};

struct RankSummary {
  double n_tokens = 0, n_types = 0;
  double mean_log_rank = 0;  // over tokens: all that a power law's likelihood asks of ranked data
};

struct RankBin {
  double mean_log_rank, log_mean_count;
};

RankSummary summarise_ranks(SpectrumView spectrum);
RankLines fit_rank_lines(SpectrumView spectrum);
// Every second bin ends at a power of two.
std::vector<RankBin> bin_ranks(SpectrumView spectrum);

}  // namespace lexcount
