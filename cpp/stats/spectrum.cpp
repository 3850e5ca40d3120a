#include "stats/spectrum.hpp"

#include <algorithm>
#include <numbers>

namespace lexcount {
namespace {

double stirling(double x) {
  return (x - 0.5) * std::log(x) - x + 0.5 * std::log(2 * std::numbers::pi);
}

// What Stirling's formula leaves out of ln Γ(x).
double stirling_error(double x) {
  if (x < 20) return log_factorial(x - 1) - stirling(x);
  const double inverse = 1 / x, square = inverse * inverse;
  return inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260));
}

// ln[C(N − k, n) / C(N, n)] for m = N + 1, arranged so that billions of units lose no digits.
double log_missed(double m, double n, double k) {
  double log = n * std::log1p(-k / (m - n)) + k * std::log1p(-n / (m - k));
  log -= (m - 0.5) * std::log1p(-n * k / ((m - n) * (m - k)));
  log += stirling_error(m - n) + stirling_error(m - k);
  return std::min(log - stirling_error(m - n - k) - stirling_error(m), 0.0);
}

}  // namespace

LogTables::LogTables() {
  plain[0] = -std::numeric_limits<double>::infinity();
  factorial[0] = 0;
  for (int i = 1; i < kSize; ++i) {
    plain[i] = std::log(i);
    factorial[i] = factorial[i - 1] + plain[i];
  }
}
const LogTables kLogs;

// std::lgamma writes a global sign, so threads cannot share it.
double log_factorial(double x) {
  if (LogTables::hold(x)) return kLogs.factorial[static_cast<int>(x)];
  double product = 1;
  for (++x; x < 20; ++x) product *= x;
  return stirling(x) + stirling_error(x) - quick_log(product);
}

void SpectrumBuilder::move_to(Spectrum& spectrum) {
  spectrum.clear();
  for (size_t count = 1; count < tally_.size(); ++count) {
    spectrum.add(static_cast<double>(count), tally_[count]);
  }
  std::ranges::sort(large_, {}, [](const auto& entry) { return entry[0]; });
  for (const auto& [count, n_types] : large_) spectrum.add(count, n_types);
  std::ranges::fill(tally_, 0);
  large_.clear();
}

void share_of_top(SpectrumView spectrum, std::span<const double> ranks, double* shares) {
  double rank = 0, tokens = 0;
  size_t next = 0;
  for (size_t i = spectrum.size(); i-- > 0;) {
    const double k = spectrum.k[i], types = spectrum.types[i];
    if (types <= 0) continue;
    for (; next < ranks.size() && ranks[next] <= rank + types; ++next) {
      shares[next] = tokens + k * (ranks[next] - rank);
    }
    rank += types;
    tokens += k * types;
  }
  const double scale = 1 / tokens;
  for (size_t i = 0; i < ranks.size(); ++i) shares[i] = i < next ? shares[i] * scale : 1;
}

Rarefied rarefy(SpectrumView spectrum, double units, double drawn) {
  double mean = 0, apart = 0, missed_tokens = 0;
  double missed = 1, seen = 0, reached = 0;  // for a type of count `reached`
  for (size_t i = 0; i < spectrum.size(); ++i) {
    const double k = spectrum.k[i], types = spectrum.types[i];
    if (types <= 0) continue;
    if (missed < 1e-18 || drawn + k >= units + 1) {
      missed = 0;
      seen = 1;
    } else if (k - reached <= 16) {
      // Each further unit that holds the type is one more chance to have drawn it.
      for (; reached < k; ++reached) {
        const double found = missed * (drawn / (units - reached));
        missed -= found;
        seen += found;
      }
    } else {
      seen = -std::expm1(log_missed(units + 1, drawn, k));
      missed = 1 - seen;
      reached = k;
    }
    mean += types * seen;
    apart += types * seen * missed;
    missed_tokens += types * k * missed;
  }
  const double share = drawn / units, with_total = share * missed_tokens;
  const double explained = with_total * with_total / std::max(drawn * (1 - share), 1e-300);
  return {mean, std::sqrt(std::max(apart - explained, 0.0))};
}

}  // namespace lexcount
