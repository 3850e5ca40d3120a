#include "stats/power_tail.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "stats/draws.hpp"

namespace lexcount {
namespace {

constexpr double kSteepest = 50;
constexpr double kExactUpTo = 256;  // beyond this a rounded continuous law is exact to five digits

// Sums of k^-s are taken term by term below this k, and by Euler-Maclaurin from there.
constexpr int series_start(double s) { return static_cast<int>(5.5 + 1.5 * s); }
constexpr int kLatestStart = series_start(kSteepest) + 1;

constexpr auto kLeastFactors = [] {
  std::array<int, kLatestStart + 1> factors{};
  for (int k = 2; k <= kLatestStart; ++k) {
    for (factors[k] = 2; k % factors[k] != 0;) ++factors[k];
  }
  return factors;
}();

struct Sums {
  double plain = 0;   // of (k / xmin)^-s
  double logged = 0;  // of (k / xmin)^-s ln(k / xmin)
};

// One law's sums from any count up. Dividing by xmin keeps steep laws from underflowing.
class Hurwitz {
 public:
  Hurwitz(double s, double xmin) : s_(s), log_xmin_(quick_log(xmin)), start_(series_start(s)) {
    if (xmin >= start_) return;
    double powers[kLatestStart + 1];
    powers[1] = 1;
    for (int k = 2; k <= start_; ++k) {  // only primes need an exponential
      const int factor = kLeastFactors[k];
      powers[k] = factor == k ? std::exp(-s * quick_log(k)) : powers[factor] * powers[k / factor];
    }
    const int first = static_cast<int>(xmin);
    const double scale = 1 / powers[first];
    Sums sums = series(start_, quick_log(start_) - log_xmin_, powers[start_] * scale);
    for (int k = start_ - 1; k >= first; --k) {
      terms_[k] = powers[k] * scale;
      sums.plain += terms_[k];
      sums.logged += terms_[k] * (quick_log(k) - log_xmin_);
      plain_[k] = sums.plain;
      logged_[k] = sums.logged;
    }
  }

  // Also gives the term of k itself.
  Sums from(double k, double log_k, double& term) const {
    if (k < start_) {
      const int index = static_cast<int>(k);
      term = terms_[index];
      return {plain_[index], logged_[index]};
    }
    term = std::exp(-s_ * (log_k - log_xmin_));
    return series(k, log_k - log_xmin_, term);
  }
  Sums from(double k) const {
    double term;
    return from(k, quick_log(k), term);
  }

 private:
  Sums series(double k, double log_ratio, double term) const {
    const double inverse = 1 / k, square = inverse * inverse, over = 1 / (s_ - 1);
    double sum = k * over + 0.5, slope = -k * over * over;
    double rising = s_ * inverse, rising_slope = inverse, next = s_ + 1;
    for (const double bernoulli : {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600}) {
      sum += bernoulli * rising;
      slope += bernoulli * rising_slope;
      rising_slope = (rising_slope * next * (next + 1) + rising * (2 * next + 1)) * square;
      rising *= next * (next + 1) * square;
      next += 2;
    }
    return {term * sum, term * (sum * log_ratio - slope)};
  }

  double s_, log_xmin_;
  int start_;
  double terms_[kLatestStart], plain_[kLatestStart], logged_[kLatestStart];
};

struct Level {
  double value, log_value;
  double at_least, log_sum;  // over this value and all above it
  double log_edge;           // ln(value - 1/2), where a continuous law would put it
};

// The distance between a tail and its law. Both survival functions fall, so their values at the
// ends of a range bound the gap inside it, and most ranges need no look.
class Distance {
 public:
  Distance(std::span<const Level> tail, double xmin, double s, double give_up_at)
      : tail_(tail),
        law_(s, xmin),
        law_scale_(1 / law_.from(xmin).plain),
        seen_scale_(1 / tail[0].at_least),
        limit_(give_up_at) {}

  double measure() {
    search(0, tail_.size() - 1, 1, 0);
    return largest_;
  }

 private:
  double seen(size_t level) const { return tail_[level].at_least * seen_scale_; }

  void search(size_t begin, size_t end, double law_before, double law_after) {
    if (begin == end || largest_ >= limit_) return;
    if (std::max(law_before - seen(end), seen(begin) - law_after) <= largest_) return;
    const size_t middle = begin + (end - begin) / 3;  // most types lie at the first levels
    double term;
    const double from =
        law_.from(tail_[middle].value, tail_[middle].log_value, term).plain * law_scale_;
    const double past = from - term * law_scale_;
    largest_ =
        std::max({largest_, std::abs(from - seen(middle)), std::abs(past - seen(middle + 1))});
    search(begin, middle, law_before, from);
    search(middle + 1, end, past, law_after);
  }

  std::span<const Level> tail_;  // ends with an empty level
  Hurwitz law_;
  double law_scale_, seen_scale_, limit_, largest_ = 0;
};

// Whether a few looks show the tail to lie further than `limit` from its law. High in the tail
// the continuous law is nearly exact, and far cheaper; most starts there need nothing more.
bool plainly_further(std::span<const Level> tail, double limit) {
  const Level& start = tail[0];
  const double s = 1 + 1 / (start.log_sum / start.at_least - start.log_edge);
  if (start.value < 10 * s) return false;
  const double margin = s * s / (start.value * start.value);  // well above the law's error
  for (size_t i = tail.size() / 2; i > 0; i = i * 2 / 3) {
    const double law = std::exp((1 - s) * (tail[i].log_edge - start.log_edge));
    if (std::abs(law - tail[i].at_least / start.at_least) > limit + margin) return true;
  }
  return false;
}

std::vector<Level> levels_of(SpectrumView spectrum) {
  std::vector<Level> levels;
  levels.reserve(spectrum.size() + 1);
  levels.push_back({});
  for (size_t i = spectrum.size(); i-- > 0;) {
    const double k = spectrum.k[i], types = spectrum.types[i];
    if (types <= 0) continue;
    const Level above = levels.back();
    if (above.value == k) levels.pop_back();
    const double log_k = quick_log(k), log_edge = quick_log(2 * k - 1) - quick_log(2);
    levels.push_back({k, log_k, above.at_least + types, above.log_sum + types * log_k, log_edge});
  }
  std::ranges::reverse(levels);
  return levels;
}

}  // namespace

// The mean is nearly linear in u = 1 / (s - 1), so secant steps from the continuous estimate
// converge at once.
double likeliest_exponent(double xmin, double mean_log) {
  constexpr double kLeast = 1 / (kSteepest - 1);
  if (!(mean_log > 0)) return kNoValue;
  double u = std::max(mean_log - std::log1p(-0.5 / xmin), kLeast), last_u = 0, last_error = 0;
  for (int step = 0; step < 100; ++step) {
    const Sums sums = Hurwitz(1 + 1 / u, xmin).from(xmin);
    const double error = sums.logged / sums.plain - mean_log;
    if (u == kLeast && error > 0) break;
    const double change = step == 0 ? error : error * (u - last_u) / (error - last_error);
    // A step this small leaves an error of about its square, so it need not be checked.
    if (error == 0 || (step > 0 && std::abs(change) <= 1e-6 * u)) {
      return 1 + 1 / std::max(u - change, kLeast);
    }
    if (!std::isfinite(change)) break;
    last_u = u;
    last_error = error;
    u = std::max({u - change, u / 2, kLeast});
  }
  return kNoValue;
}

PowerTail fit_power_tail(SpectrumView spectrum, double xmin, double fewest) {
  const std::vector<Level> levels = levels_of(spectrum);
  PowerTail best;
  double least = 2;
  // A tail needs two distinct values, besides the empty level at the end.
  const auto usable = [&](size_t i) {
    return i + 2 < levels.size() && levels[i].at_least >= fewest;
  };
  const auto consider = [&](std::span<const Level> tail, double start) {
    const Level& level = tail[0];
    const double s = likeliest_exponent(start, level.log_sum / level.at_least - quick_log(start));
    const double distance = std::isnan(s) ? least : Distance(tail, start, s, least).measure();
    if (distance < least) best = {start, s, least = distance, level.at_least};
  };
  if (xmin > 0) {
    size_t i = 0;
    while (usable(i) && levels[i].value < xmin) ++i;
    if (usable(i)) consider(std::span(levels).subspan(i), xmin);
    return best;
  }
  // Coarse passes find a good start early, against which most of the others are soon dismissed.
  size_t done = 0;
  for (const size_t stride : {512, 32, 1}) {
    for (size_t i = 0; usable(i); i += stride) {
      const auto tail = std::span(levels).subspan(i);
      if ((done == 0 || i % done != 0) && !plainly_further(tail, least))
        consider(tail, tail[0].value);
    }
    done = stride;
  }
  return best;
}

void bootstrap_power_tail(SpectrumView spectrum, const PowerTail& fit, double xmin, double fewest,
                          uint64_t seed, uint64_t first_replica, std::span<PowerTail> refits) {
  // The counts that many types share are tallied, and the rare large ones are drawn singly.
  const double s = fit.exponent;
  const double crowded_up_to = fit.xmin * std::pow(fit.size * (s - 1) / fit.xmin, 1 / s);
  const double end = std::ceil(std::max({fit.xmin, kExactUpTo, crowded_up_to}));
  std::vector<double> counts, weights;
  double n_types = fit.size;
  for (size_t i = 0; i < spectrum.size() && spectrum.k[i] < fit.xmin; ++i) {
    counts.push_back(spectrum.k[i]);
    weights.push_back(spectrum.types[i]);
    n_types += spectrum.types[i];
  }
  const Hurwitz law(s, fit.xmin);
  const double scale = fit.size / law.from(fit.xmin).plain;
  for (double k = fit.xmin; k < end; ++k) {
    counts.push_back(k);
    weights.push_back(scale * std::exp(s * (quick_log(fit.xmin) - quick_log(k))));
  }
  weights.push_back(scale * law.from(end).plain);
  const Multinomial multinomial(weights, n_types);

  std::vector<double> tally(weights.size());
  Spectrum replica;
  for (PowerTail& refit : refits) {
    Draws draws(seed, first_replica++);
    std::ranges::fill(tally, 0);
    multinomial.add_to(tally.data(), draws);
    replica.clear();
    double unlisted = n_types - tally.back();
    for (size_t i = 0; unlisted > 0 && i < counts.size(); unlisted -= tally[i++]) {
      replica.add(counts[i], tally[i]);
    }
    // The logarithms of the large counts are exponential, so Rényi's spacings draw them in order.
    for (double left = tally.back(), growth = 0; left > 0; --left) {
      growth -= std::log(draws.uniform()) / (left * (s - 1));
      replica.add(std::round((end - 0.5) * std::exp(std::min(growth, 600.0))), 1);
    }
    refit = fit_power_tail(replica, xmin, fewest);
  }
}

}  // namespace lexcount
