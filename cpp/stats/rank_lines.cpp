#include "stats/rank_lines.hpp"

#include <algorithm>
#include <numbers>

namespace lexcount {
namespace {

constexpr RankLine kNoLine{kNoValue, kNoValue, kNoValue};

// Sums over points, from which a least-squares line follows.
struct Moments {
  double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;

  void add(double at, double value) {
    ++n;
    x += at;
    y += value;
    xx += at * at;
    xy += at * value;
    yy += value * value;
  }
  RankLine line() const {
    const double covariance = xy - x * y / n, slope = covariance / (xx - x * x / n);
    return {slope, (y - slope * x) / n, slope * covariance / (yy - y * y / n)};
  }
};

// The sum of ln² r up to n, by Euler and Maclaurin's formula, whose constant is ζ''(0).
double sum_of_squared_logs(double n) {
  const double log = quick_log(n);
  return n * (log * log - 2 * log + 2) + log * log / 2 + log / (6 * n) - 2.006356455908585 +
         (3 - 2 * log) / (360 * n * n * n);
}

template <class Visit>
void each_bin(SpectrumView spectrum, Visit visit) {
  double power = 1, edge = 1, start = 0, rank = 0, tokens = 0;
  bool between_powers = false;
  const auto close = [&] {
    const double width = rank - start;
    visit(RankBin{(log_factorial(rank) - log_factorial(start)) / width,
                  quick_log(tokens) - quick_log(width)});
    start = rank;
    tokens = 0;
    while (edge <= rank) {
      between_powers = !between_powers;
      edge = between_powers ? std::floor(power * std::numbers::sqrt2) : power *= 2;
    }
  };
  for (size_t i = spectrum.size(); i-- > 0;) {
    for (double left = spectrum.types[i]; left > 0;) {
      const double taken = std::min(left, edge - rank);
      tokens += taken * spectrum.k[i];
      rank += taken;
      left -= taken;
      if (rank >= edge) close();
    }
  }
  if (rank > start) close();
}

}  // namespace

RankSummary summarise_ranks(SpectrumView spectrum) {
  RankSummary sums;
  double logs_before = 0;
  for (size_t i = spectrum.size(); i-- > 0;) {
    if (spectrum.types[i] <= 0) continue;
    sums.n_tokens += spectrum.k[i] * spectrum.types[i];
    sums.n_types += spectrum.types[i];
    const double logs = log_factorial(sums.n_types);
    sums.mean_log_rank += spectrum.k[i] * (logs - logs_before);
    logs_before = logs;
  }
  sums.mean_log_rank /= sums.n_tokens;
  return sums;
}

RankLines fit_rank_lines(SpectrumView spectrum) {
  Moments types, bins, counts;
  for (size_t i = spectrum.size(); i-- > 0;) {
    if (spectrum.types[i] <= 0) continue;
    const double log_k = quick_log(spectrum.k[i]),
                 logs = log_factorial(types.n += spectrum.types[i]);
    types.xy += log_k * (logs - types.x);
    types.x = logs;
    types.y += spectrum.types[i] * log_k;
    types.yy += spectrum.types[i] * log_k * log_k;
    counts.add(log_k, quick_log(types.n));
  }
  if (counts.n < 2) return {kNoLine, kNoLine, kNoLine};
  types.xx = sum_of_squared_logs(types.n);
  each_bin(spectrum, [&](RankBin bin) { bins.add(bin.mean_log_rank, bin.log_mean_count); });

  RankLine cumulative = counts.line();
  double at_least = 0, gaps = 0;
  for (size_t i = spectrum.size(); i-- > 0;) {
    if (spectrum.types[i] <= 0) continue;
    at_least += spectrum.types[i];
    const double fitted =
        std::exp(cumulative.intercept + cumulative.slope * quick_log(spectrum.k[i]));
    gaps += std::abs(fitted / at_least - 1);
  }
  cumulative.quality = gaps / counts.n;
  return {types.line(), bins.line(), cumulative};
}

std::vector<RankBin> bin_ranks(SpectrumView spectrum) {
  std::vector<RankBin> bins;
  each_bin(spectrum, [&](RankBin bin) { bins.push_back(bin); });
  return bins;
}

}  // namespace lexcount
