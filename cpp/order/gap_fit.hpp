// The stretched exponential P(gap > t) = exp(-a t^beta) and its rivals, by maximum likelihood.
#pragma once

#include <cstdint>
#include <span>

namespace lexcount {

// `counts[j]` gaps lie above exp(log_lower[j]) and at or below exp(log_upper[j]). The ends may be
// infinite. A gap of exactly t tokens lies between t - 1 and t.
struct GroupedGaps {
  std::span<const double> log_lower, log_upper, counts;
};

struct GapFit {
  double log_a, beta;  // both NaN where the likelihood has no maximum
};

// The search begins at `beta`. Unless it is empty, `influence[j]` receives how far one more gap in
// group j would move the fitted beta.
GapFit fit_gaps(const GroupedGaps& gaps, double beta, std::span<double> influence);

// Run i is the groups from `offsets[i]` to below `offsets[i + 1]`. Gives each run's sum of counts,
// and its sum of counts times `values`.
void sum_runs(std::span<const uint32_t> counts, std::span<const double> values,
              std::span<const int64_t> offsets, int64_t* sizes, double* sums);

// With x = t / exp(s), the survival functions are exp(-x^shape), that of a log-normal whose
// deviation is the shape, and (1 + shape x)^(-1 / shape).
enum class GapModel { kStretched, kLogNormal, kShiftedPower };

struct ModelFit {
  double s, shape;        // NaN if the search failed
  double information[3];  // by s and s, s and shape, shape and shape; NaN if a bound stopped it
};

// The shape stays from `lowest` to `highest`, which may be equal. Fills each group's
// `log_probabilities`.
ModelFit fit_gap_model(GapModel model, const GroupedGaps& gaps, double lowest, double highest,
                       std::span<double> log_probabilities);

}  // namespace lexcount
