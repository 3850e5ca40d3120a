#include "stats/power_tail.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace lexcount {
namespace {

constexpr double kSteepest = 50;

struct Sums {
  double plain = 0;   // of (k / scale)^-s
  double logged = 0;  // of (k / scale)^-s ln(k / scale)
};

// Sums over k >= first, by Euler-Maclaurin. The scale keeps steep laws from underflowing.
Sums hurwitz(double s, double first, double scale) {
  Sums sums;
  double k = first;
  for (; k < 8 + 2 * s; ++k) {
    const double log_k = std::log(k / scale), term = std::exp(-s * log_k);
    sums.plain += term;
    sums.logged += term * log_k;
  }
  const double log_k = std::log(k / scale), term = std::exp(-s * log_k);
  double series = k / (s - 1) + 0.5, slope = -k / ((s - 1) * (s - 1));
  double rising = s / k, rising_slope = 1 / k, next = s + 1;
  for (const double bernoulli : {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600}) {
    series += bernoulli * rising;
    slope += bernoulli * rising_slope;
    rising_slope = (rising_slope * next * (next + 1) + rising * (2 * next + 1)) / (k * k);
    rising *= next * (next + 1) / (k * k);
    next += 2;
  }
  return {sums.plain + term * series, sums.logged + term * (series * log_k - slope)};
}

// The s whose mean of ln(k / xmin) is `mean_log`. That mean is nearly linear in u = 1 / (s - 1),
// so secant steps from the continuous estimate converge at once.
double likeliest_exponent(double xmin, double mean_log) {
  constexpr double kLeast = 1 / (kSteepest - 1);
  double u = std::max(mean_log - std::log1p(-0.5 / xmin), kLeast), last_u = 0, last_error = 0;
  for (int step = 0; step < 100; ++step) {
    const Sums sums = hurwitz(1 + 1 / u, xmin, xmin);
    const double error = sums.logged / sums.plain - mean_log;
    if (std::abs(error) <= 1e-10 * mean_log) return 1 + 1 / u;
    if (u == kLeast && error > 0) break;
    const double change = step == 0 ? error : error * (u - last_u) / (error - last_error);
    last_u = u;
    last_error = error;
    u = std::max({u - change, u / 2, kLeast});
  }
  return PowerTail::kNone;
}

struct Level {
  double value, at_least, log_sum;  // the last two are over this value and all above it
  double log_edge;                  // ln(value - 1/2), where a continuous law would put it
};

// The distance between a tail and its law. Both survival functions fall, so their values at the
// ends of a range bound the gap inside it, and most ranges need no look.
class Distance {
 public:
  Distance(std::span<const Level> tail, double xmin, double s, double give_up_at)
      : tail_(tail), xmin_(xmin), s_(s), total_(hurwitz(s, xmin, xmin).plain), limit_(give_up_at) {}

  double measure() {
    search(0, tail_.size() - 1, 1, 0);
    return largest_;
  }

 private:
  double seen(std::size_t level) const { return tail_[level].at_least / tail_[0].at_least; }

  void search(std::size_t begin, std::size_t end, double law_before, double law_after) {
    if (begin == end || largest_ >= limit_) return;
    if (std::max(law_before - seen(end), seen(begin) - law_after) <= largest_) return;
    const std::size_t middle = begin + (end - begin) / 2;
    const double k = tail_[middle].value;
    const double from = hurwitz(s_, k, xmin_).plain / total_;
    const double past = from - std::pow(k / xmin_, -s_) / total_;
    largest_ =
        std::max({largest_, std::abs(from - seen(middle)), std::abs(past - seen(middle + 1))});
    search(begin, middle, law_before, from);
    search(middle + 1, end, past, law_after);
  }

  std::span<const Level> tail_;  // ends with an empty level
  double xmin_, s_, total_, limit_, largest_ = 0;
};

// Whether a few looks show the tail to lie further than `limit` from its law. High in the tail
// the continuous law is nearly exact, and far cheaper; most starts there need nothing more.
bool plainly_further(std::span<const Level> tail, double limit) {
  const Level& start = tail[0];
  const double s = 1 + 1 / (start.log_sum / start.at_least - start.log_edge);
  if (start.value < 10 * s) return false;
  const double margin = s * s / (start.value * start.value);  // well above the law's error
  for (std::size_t i = tail.size() / 2; i > 0; i = i * 2 / 3) {
    const double law = std::exp((1 - s) * (tail[i].log_edge - start.log_edge));
    if (std::abs(law - tail[i].at_least / start.at_least) > limit + margin) return true;
  }
  return false;
}

std::vector<Level> levels_of(std::span<const double> values, std::span<const double> weights) {
  std::vector<Level> levels{{0, 0, 0, 0}};
  for (std::size_t i = values.size(); i-- > 0;) {
    if (weights[i] <= 0) continue;
    const Level above = levels.back();
    if (above.value == values[i]) levels.pop_back();
    levels.push_back({values[i], above.at_least + weights[i],
                      above.log_sum + weights[i] * std::log(values[i]), std::log(values[i] - 0.5)});
  }
  std::ranges::reverse(levels);
  return levels;
}

}  // namespace

PowerTail fit_power_tail(std::span<const double> values, std::span<const double> weights,
                         double xmin, double fewest) {
  const std::vector<Level> levels = levels_of(values, weights);
  PowerTail best;
  double least = 2;
  // A tail needs two distinct values, besides the empty level at the end.
  const auto usable = [&](std::size_t i) {
    return i + 2 < levels.size() && levels[i].at_least >= fewest;
  };
  const auto consider = [&](std::span<const Level> tail, double start) {
    const Level& level = tail[0];
    const double s = likeliest_exponent(start, level.log_sum / level.at_least - std::log(start));
    const double distance = std::isnan(s) ? least : Distance(tail, start, s, least).measure();
    if (distance < least) best = {start, s, least = distance, level.at_least};
  };
  if (xmin > 0) {
    std::size_t i = 0;
    while (usable(i) && levels[i].value < xmin) ++i;
    if (usable(i)) consider(std::span(levels).subspan(i), xmin);
    return best;
  }
  // Coarse passes find a good start early, against which most of the others are soon dismissed.
  for (const std::size_t stride : {512, 32, 1}) {
    for (std::size_t i = 0; usable(i); i += stride) {
      const auto tail = std::span(levels).subspan(i);
      if (!plainly_further(tail, least)) consider(tail, tail[0].value);
    }
  }
  return best;
}

}  // namespace lexcount
