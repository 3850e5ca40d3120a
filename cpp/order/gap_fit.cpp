#include "order/gap_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace lexcount {
namespace {

constexpr int kSteps = 40;
constexpr double kLowestBeta = 0.02, kHighestBeta = 20;  // a loop's gaps send it past any limit
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The cumulative hazard is exp(level + beta (ln t - unit)). In these two parameters the
// log-likelihood is concave, so short Newton steps reach its top from anywhere.
struct Point {
  double level, beta, unit;
};

struct Slopes {
  double by_level = 0, by_beta = 0, level_level = 0, level_beta = 0, beta_beta = 0;

  double determinant() const { return level_level * beta_beta - level_beta * level_beta; }
};

// A gap's log-probability is -u + ln(1 - exp(u - v)), with u and v the hazards at its two ends.
Slopes slopes_of(double log_lower, double log_upper, const Point& at) {
  const bool from_zero = std::isinf(log_lower);
  const double low = from_zero ? 0 : log_lower - at.unit, high = log_upper - at.unit;
  const double u = from_zero ? 0 : std::exp(at.level + at.beta * low), u1 = u * low;
  const double v = std::exp(at.level + at.beta * high), width = v - u;
  if (!(width < 50)) return {-u, -u1, -u, -u1, -u1 * low};  // the upper end no longer matters
  const double v1 = v * high, width1 = v1 - u1;
  const double odds = 1 / (width < 1e-3 ? width * (1 + width * (0.5 + width / 6))  // as expm1,
                                        : std::exp(width) - 1);  // which takes twice as long
  const double bend = odds * (1 + odds);
  const double by_level = odds * width - u, by_beta = odds * width1 - u1;
  return {by_level, by_beta, by_level - bend * width * width, by_beta - bend * width * width1,
          odds * (v1 * high - u1 * low) - u1 * low - bend * width1 * width1};
}

Slopes total_slopes(const GroupedGaps& gaps, const Point& at) {
  Slopes total;
  for (size_t j = 0; j < gaps.counts.size(); ++j) {
    const double count = gaps.counts[j];
    if (count == 0) continue;
    const Slopes one = slopes_of(gaps.log_lower[j], gaps.log_upper[j], at);
    total.by_level += count * one.by_level;
    total.by_beta += count * one.by_beta;
    total.level_level += count * one.level_level;
    total.level_beta += count * one.level_beta;
    total.beta_beta += count * one.beta_beta;
  }
  return total;
}

// The mean of ln t is the unit less Euler's constant over beta.
Point starting_point(const GroupedGaps& gaps, double beta) {
  double total = 0, logs = 0;
  for (size_t j = 0; j < gaps.counts.size(); ++j) {
    const double low = gaps.log_lower[j], high = gaps.log_upper[j];
    total += gaps.counts[j];
    logs += gaps.counts[j] * (std::isinf(low)    ? high - 1
                              : std::isinf(high) ? low
                                                 : (low + high) / 2);
  }
  return {0, beta, logs / total + 0.5772 / beta};
}

double log_survival(GapModel model, double log_x, double shape) {
  switch (model) {
    case GapModel::kStretched:
      return -std::exp(shape * log_x);
    case GapModel::kLogNormal: {
      const double z = log_x / shape, tail = std::erfc(std::abs(z) / std::numbers::sqrt2) / 2;
      if (z < 0) return std::log1p(-tail);
      return z < 30 ? std::log(tail) : -z * z / 2 - std::log(z * std::sqrt(2 * std::numbers::pi));
    }
    default:
      return -std::log1p(shape * std::exp(log_x)) / shape;
  }
}

double log_likelihood(GapModel model, const GroupedGaps& gaps, double s, double shape,
                      std::span<double> log_probabilities) {
  double total = 0, above = 0;
  for (size_t j = 0; j < gaps.counts.size(); ++j) {
    const bool adjoins = j > 0 && gaps.log_lower[j] == gaps.log_upper[j - 1];
    const double below = adjoins ? above : log_survival(model, gaps.log_lower[j] - s, shape);
    above = log_survival(model, gaps.log_upper[j] - s, shape);
    log_probabilities[j] = below + std::log(-std::expm1(above - below));
    total += gaps.counts[j] * log_probabilities[j];
  }
  return total;
}

}  // namespace

void sum_runs(std::span<const uint32_t> counts, std::span<const double> values,
              std::span<const int64_t> offsets, int64_t* sizes, double* sums) {
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    int64_t size = 0;
    double sum = 0;
    for (size_t j = size_t(offsets[i]); j < size_t(offsets[i + 1]); ++j) {
      size += counts[j], sum += counts[j] * values[j];
    }
    sizes[i] = size, sums[i] = sum;
  }
}

// Newton's method, with slopes by finite differences. A step is halved until the likelihood rises.
ModelFit fit_gap_model(GapModel model, const GroupedGaps& gaps, double lowest, double highest,
                       std::span<double> log_probabilities) {
  const auto at = [&](double s, double shape) {
    return log_likelihood(model, gaps, s, shape, log_probabilities);
  };
  double shape = std::clamp(model == GapModel::kShiftedPower ? 0.3 : 1.0, lowest, highest);
  double s = starting_point(gaps, 1).unit, best = at(s, shape);
  for (int step = 0; step < 5 * kSteps && std::isfinite(best); ++step) {
    constexpr double h = 2e-4;
    const double right = at(s + h, shape), left = at(s - h, shape);
    const double up = at(s, shape + h), down = at(s, shape - h);
    const double by_s = (right - left) / (2 * h), by_shape = (up - down) / (2 * h);
    const double ss = (2 * best - right - left) / (h * h), kk = (2 * best - up - down) / (h * h);
    const double sk = (right + up - best - at(s + h, shape + h)) / (h * h);
    const bool held = (shape <= lowest && by_shape <= 0) || (shape >= highest && by_shape >= 0);
    double to_s = by_s / std::abs(ss), to_shape = held ? 0 : by_shape / std::abs(kk);
    if (const double determinant = ss * kk - sk * sk; !held && ss > 0 && determinant > 0) {
      to_s = (kk * by_s - sk * by_shape) / determinant;
      to_shape = (ss * by_shape - sk * by_s) / determinant;
    }
    if (!std::isfinite(to_s + to_shape)) break;
    double share = 1 / std::max({1.0, std::abs(to_s) / 2, std::abs(to_shape)});
    for (;; share /= 2) {
      if (share * std::max(std::abs(to_s), std::abs(to_shape)) < 1e-6) {
        at(s, shape);
        return {s, shape, {ss, held ? kNaN : sk, held ? kNaN : kk}};
      }
      const double next_shape = std::clamp(shape + share * to_shape, lowest, highest);
      if (const double next = at(s + share * to_s, next_shape); next > best) {
        s += share * to_s, shape = next_shape, best = next;
        break;
      }
    }
  }
  return {kNaN, kNaN, {kNaN, kNaN, kNaN}};
}

GapFit fit_gaps(const GroupedGaps& gaps, double beta, std::span<double> influence) {
  std::ranges::fill(influence, 0.0);
  Point at = starting_point(gaps, beta);
  for (int step = 0; step < kSteps; ++step) {
    const Slopes s = total_slopes(gaps, at);
    const double to_level = (s.level_beta * s.by_beta - s.beta_beta * s.by_level) / s.determinant();
    const double to_beta =
        (s.level_beta * s.by_level - s.level_level * s.by_beta) / s.determinant();
    const double length = std::max(std::abs(to_level), 2 * std::abs(to_beta) / at.beta);
    at.level += to_level / std::max(length, 1.0);
    at.beta += to_beta / std::max(length, 1.0);
    if (!(at.beta >= kLowestBeta && at.beta <= kHighestBeta)) break;
    if (length > 1e-3) continue;  // the error left is about the square of the last step
    for (size_t j = 0; j < influence.size(); ++j) {
      if (gaps.counts[j] == 0) continue;
      const Slopes one = slopes_of(gaps.log_lower[j], gaps.log_upper[j], at);
      influence[j] = (s.level_beta * one.by_level - s.level_level * one.by_beta) / s.determinant();
    }
    return {at.level - at.beta * at.unit, at.beta};
  }
  return {kNaN, kNaN};
}

}  // namespace lexcount
