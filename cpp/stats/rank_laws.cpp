#include "stats/rank_laws.hpp"

#include <algorithm>
#include <numeric>

#include "stats/urn.hpp"

namespace lexcount {
namespace {

constexpr double kSteepest = 20;
constexpr double kWidestSupport = 12;  // in ln(types that exist / types seen); wider is endless
constexpr double kEndless = std::numeric_limits<double>::infinity();

// Finer pools are more exact and slower.
const RankPools& pools_for_samples() {
  static const RankPools pools(0.025);
  return pools;
}
const RankPools& pools_for_sums() {
  static const RankPools pools(0.05);
  return pools;
}
const RankPools& pools_for_rivals() {
  static const RankPools pools(0.2);
  return pools;
}

Urn power_law_urn(const RankPools& pools, double alpha, double support, double n_tokens) {
  // Past this rank a type expects under 1e-4 tokens, so it is as good as never drawn twice.
  const double last_rank = support == kEndless ? 1e4 * n_tokens : support;
  Urn urn;
  urn.nodes = pools.nodes_up_to(last_rank);
  urn.fill([=](const RankNode& node) { return -alpha * node.log_rank; }, n_tokens,
           support == kEndless);
  return urn;
}

void fill_with(RankLaw law, std::span<const double> p, double n_tokens, Urn& urn) {
  const auto fill = [&](auto log_weight) { urn.fill(log_weight, n_tokens, true); };
  using Node = const RankNode&;
  switch (law) {
    case RankLaw::kPower:
      return fill([&](Node at) { return -p[0] * at.log_rank; });
    case RankLaw::kShifted:
      return fill(
          [&, shift = std::expm1(p[1])](Node at) { return -p[0] * std::log(at.rank + shift); });
    case RankLaw::kTailCutOff:
      return fill(
          [&, rate = std::exp(-p[1])](Node at) { return -p[0] * at.log_rank - rate * at.rank; });
    case RankLaw::kHeadCutOff:
      return fill([&](Node at) { return -p[0] * at.log_rank - p[1] / at.rank; });
    case RankLaw::kLogNormal:
      return fill([&, scale = 0.5 / (p[1] * p[1])](Node at) {
        return -at.log_rank - scale * (at.log_rank - p[0]) * (at.log_rank - p[0]);
      });
    case RankLaw::kWeibull:
      return fill(
          [&](Node at) { return (p[0] - 1) * at.log_rank - p[1] * std::exp(p[0] * at.log_rank); });
    case RankLaw::kDouble:
      return fill([&](Node at) {
        return -p[0] * at.log_rank - (p[1] - p[0]) * std::max(at.log_rank - p[2], 0.0);
      });
  }
}

// Half the summed gaps between the data's share of tokens and the law's, over the runs of types
// with one count. Whole counts cannot follow the law within a run, so that is not held against
// them.
double misplaced_share(SpectrumView spectrum, double n_tokens, const std::vector<RankNode>& nodes,
                       const std::vector<double>& chances) {
  size_t node = 0;
  double gaps = 0, unused = nodes[0].size;
  for (size_t i = spectrum.size(); i-- > 0;) {
    double gap = spectrum.k[i] * spectrum.types[i] / n_tokens;
    for (double left = spectrum.types[i]; left > 0 && node < nodes.size();) {
      const double taken = std::min(left, unused);
      gap -= taken * chances[node];
      left -= taken;
      if ((unused -= taken) <= 0 && ++node < nodes.size()) unused = nodes[node].size;
    }
    gaps += std::abs(gap);
  }
  return gaps / 2;
}

}  // namespace

FiniteFit fit_finite_power_law(SpectrumView spectrum) {
  const RankSummary summary = summarise_ranks(spectrum);
  if (summary.n_types < 2) return {};
  const std::vector<RankNode> nodes = pools_for_sums().nodes_up_to(summary.n_types);
  std::vector<double> chances(nodes.size());
  // Newton's steps, kept within a bracket, to where the law's mean of ln r equals the data's.
  double alpha = 1, low = -1, high = kSteepest;
  for (int step = 0; step < 60; ++step) {
    double total = 0, logs = 0, squares = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const double weight = nodes[i].size * (chances[i] = std::exp(-alpha * nodes[i].log_rank));
      total += weight;
      logs += weight * nodes[i].log_rank;
      squares += weight * nodes[i].log_rank * nodes[i].log_rank;
    }
    const double mean = logs / total;
    const double change = (mean - summary.mean_log_rank) / (squares / total - mean * mean);
    if (std::abs(change) < 1e-6) {
      for (double& chance : chances) chance /= total;
      return {alpha + change, total, misplaced_share(spectrum, summary.n_tokens, nodes, chances)};
    }
    (change > 0 ? low : high) = alpha;
    alpha = alpha + change > low && alpha + change < high ? alpha + change : (low + high) / 2;
  }
  return {};
}

PowerLaw match_power_law(const RankSummary& summary, bool finite) {
  const double seen = std::log(summary.n_types);
  Spectrum spectrum;
  // The parameters are α and, for a finite law, the logarithm of its support.
  const Residuals misses = [&](std::span<const double> point, std::vector<double>& residuals) {
    const double support = finite ? std::exp(point[1]) : kEndless;
    expect_spectrum(power_law_urn(pools_for_sums(), point[0], support, summary.n_tokens),
                    summary.n_tokens, spectrum);
    const RankSummary typical = summarise_ranks(spectrum);
    residuals = {typical.mean_log_rank - summary.mean_log_rank};
    if (finite) residuals.push_back(std::log(typical.n_types) - seen);
  };
  const Search search = finite ? Search{{1, seen + 0.5},
                                        {0, seen - 0.2},
                                        {kSteepest, seen + kWidestSupport},
                                        1e-5,
                                        1e-10}
                               : Search{{1.2}, {1.002}, {kSteepest}, 1e-5, 1e-10};
  const std::vector<double> point = least_squares(misses, search).parameters;
  std::vector<double> miss;
  misses(point, miss);
  if (!(std::abs(miss[0]) < 0.01)) return {};

  const auto slopes_along = [&](size_t parameter, double step) {
    std::vector<double> moved = point, ahead, behind;
    moved[parameter] += step;
    misses(moved, ahead);
    moved[parameter] -= 2 * step;
    misses(moved, behind);
    for (size_t i = 0; i < ahead.size(); ++i) ahead[i] = (ahead[i] - behind[i]) / (2 * step);
    return ahead;
  };
  const std::vector<double> by_alpha = slopes_along(0, finite ? 0.01 : 0.02 * (point[0] - 1));
  PowerLaw law{point[0], finite ? std::round(std::exp(point[1])) : kEndless, {1 / by_alpha[0], 0}};
  if (finite && point[1] < search.high[1] - 1) {
    const std::vector<double> by_support = slopes_along(1, 0.02);
    const double determinant = by_alpha[0] * by_support[1] - by_alpha[1] * by_support[0];
    if (std::abs(determinant) > 1e-12) {
      law.slopes = {by_support[1] / determinant, -by_support[0] / determinant};
    }
  }
  if (!std::isfinite(law.slopes[0])) law.slopes[0] = 0;
  return law;
}

void measure_ranks(SpectrumView spectrum, std::span<const double> ranks, bool lines, double* row) {
  const RankSummary summary = summarise_ranks(spectrum);
  const RankLines fits = lines ? fit_rank_lines(spectrum) : RankLines{};
  std::ranges::copy(
      std::array{summary.mean_log_rank, quick_log(summary.n_types), quick_log(summary.n_tokens),
                 fits.by_type.quality, fits.by_bin.quality, fits.cumulative.quality},
      row);
  share_of_top(spectrum, ranks, row + kFirstShare);
}

void simulate_power_law(const PowerLaw& law, double n_tokens, std::span<const double> ranks,
                        bool lines, uint64_t seed, uint64_t first, uint64_t last, double* rows) {
  const RankPools& pools = pools_for_samples();
  UrnSampler sampler(power_law_urn(pools, law.alpha, law.support, n_tokens), pools.singles());
  Spectrum spectrum;
  for (uint64_t replica = first; replica < last; ++replica, rows += kFirstShare + ranks.size()) {
    Draws draws(seed, replica);
    sampler.draw(draws, spectrum);
    measure_ranks(spectrum, ranks, lines, rows);
  }
}

size_t parameters_of(RankLaw law) {
  return law == RankLaw::kPower ? 1 : law == RankLaw::kDouble ? 3 : 2;
}

const std::vector<double>& rank_bin_edges() { return pools_for_rivals().edges(); }

Spectrum typical_sample(RankLaw law, std::span<const double> parameters, double n_tokens) {
  Urn urn;
  urn.nodes = pools_for_rivals().nodes_up_to(kLastRank);
  fill_with(law, parameters, n_tokens, urn);
  Spectrum spectrum;
  expect_spectrum(urn, n_tokens, spectrum);
  return spectrum;
}

RankLawFit fit_rank_law(RankLaw law, std::span<const double> tokens_by_bin, Search search) {
  const size_t n_bins = tokens_by_bin.size();
  const double n_tokens = std::accumulate(tokens_by_bin.begin(), tokens_by_bin.end(), 0.0);
  Urn urn;
  urn.nodes = pools_for_rivals().nodes_up_to(kLastRank);
  Spectrum spectrum;
  std::vector<double> shares(n_bins);
  // The squares of these residuals add up to the deviance, so least squares is maximum likelihood.
  const Residuals deviances = [&](std::span<const double> point, std::vector<double>& residuals) {
    fill_with(law, point, n_tokens, urn);
    residuals.assign(n_bins, kNoValue);
    if (std::isnan(urn.beyond)) return;
    expect_spectrum(urn, n_tokens, spectrum);
    share_of_top(spectrum, std::span(rank_bin_edges()).first(n_bins), shares.data());
    for (size_t i = 0; i < n_bins; ++i) {
      shares[i] = std::max((i + 1 < n_bins ? shares[i + 1] : 1) - shares[i], 1e-15);
      const double seen = tokens_by_bin[i], excess = n_tokens * shares[i] / seen - 1;
      const double deviance = 2 * seen * (excess - std::log1p(std::max(excess, -1 + 1e-15)));
      residuals[i] = std::copysign(std::sqrt(std::max(deviance, 0.0)), excess);
    }
  };
  search.step = 1e-6;
  search.negligible = 2e-3;
  RankLawFit fit{least_squares(deviances, search), {}};
  deviances(fit.minimum.parameters, fit.log_shares);
  std::ranges::transform(shares, fit.log_shares.begin(),
                         [](double share) { return std::log(share); });
  return fit;
}

}  // namespace lexcount
