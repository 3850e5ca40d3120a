// Laws of rank against ranked data: the power law r^-α, and its rivals.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "stats/least_squares.hpp"
#include "stats/rank_lines.hpp"
#include "stats/spectrum.hpp"

namespace lexcount {

struct FiniteFit {
  double alpha = kNoValue;
  double normaliser = kNoValue;  // the sum of r^-α over the ranks seen
  double misfit = kNoValue;      // the share of tokens that must move for the counts to obey it
};

// Maximum likelihood of r^-α on the ranks that were seen, where α may lie below 1.
FiniteFit fit_finite_power_law(SpectrumView spectrum);

struct PowerLaw {
  double alpha = kNoValue;
  double support = kNoValue;  // how many types exist, seen or not; infinite for r^-α / ζ(α)
  // How α follows the mean of ln rank and ln(types seen) of its samples.
  std::array<double, 2> slopes{};
};

// The law whose typical ranked sample has this mean of ln rank and, if it is finite, this many
// types.
PowerLaw match_power_law(const RankSummary& summary, bool finite);

// A row holds the mean of ln rank, ln(types), ln(tokens), the quality of each line of
// fit_rank_lines (0 unless `lines` is set), and the share of tokens up to each of `ranks`.
constexpr size_t kFirstShare = 6;
void measure_ranks(SpectrumView spectrum, std::span<const double> ranks, bool lines, double* row);

// Writes such a row for each replica from `first` to before `last`.
void simulate_power_law(const PowerLaw& law, double n_tokens, std::span<const double> ranks,
                        bool lines, uint64_t seed, uint64_t first, uint64_t last, double* rows);

enum class RankLaw { kPower, kShifted, kTailCutOff, kHeadCutOff, kLogNormal, kWeibull, kDouble };
size_t parameters_of(RankLaw law);

// The ranks after which the bins of fit_rank_law start.
const std::vector<double>& rank_bin_edges();

Spectrum typical_sample(RankLaw law, std::span<const double> parameters, double n_tokens);

struct RankLawFit {
  Minimum minimum;                 // of the deviance
  std::vector<double> log_shares;  // of the bins
};

// Maximum likelihood for the tokens in the first bins of rank; the last holds all further ranks.
RankLawFit fit_rank_law(RankLaw law, std::span<const double> tokens_by_bin, Search search);

}  // namespace lexcount
