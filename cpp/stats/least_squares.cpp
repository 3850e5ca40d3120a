#include "stats/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lexcount {
namespace {

using Vector = std::vector<double>;

constexpr int kMostSteps = 200;
constexpr double kRelativeFall = 1e-10;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Gauss's elimination. The matrix is positive definite, so it needs no pivots.
Vector solve(Vector matrix, Vector right) {
  const size_t n = right.size();
  for (size_t i = 0; i < n; ++i) {
    for (size_t row = i + 1; row < n; ++row) {
      const double factor = matrix[row * n + i] / matrix[i * n + i];
      for (size_t j = i; j < n; ++j) matrix[row * n + j] -= factor * matrix[i * n + j];
      right[row] -= factor * right[i];
    }
  }
  for (size_t i = n; i-- > 0;) {
    for (size_t j = i + 1; j < n; ++j) right[i] -= matrix[i * n + j] * right[j];
    right[i] /= matrix[i * n + i];
  }
  return right;
}

class Descent {
 public:
  Descent(const Residuals& residuals, const Search& search)
      : residuals_(residuals), search_(search), n_(search.start.size()), slopes_(n_), scales_(n_) {}

  Minimum run() {
    at_.parameters = within_bounds(search_.start);
    residuals_(at_.parameters, misses_);
    at_.squares = dot(misses_, misses_);
    for (int step = 0; step < kMostSteps && std::isfinite(at_.squares); ++step) {
      if (!measure_slopes()) break;
      if (!descend()) {
        at_.converged = true;
        break;
      }
    }
    return at_;
  }

 private:
  Vector within_bounds(Vector point) const {
    for (size_t i = 0; i < n_; ++i)
      point[i] = std::clamp(point[i], search_.low[i], search_.high[i]);
    return point;
  }

  bool measure_slopes() {
    at_.information.assign(n_ * n_, 0);
    downhill_.assign(n_, 0);
    for (size_t i = 0; i < n_; ++i) {
      Vector moved = at_.parameters;
      double change = search_.step * std::max(std::abs(moved[i]), 0.1);
      if (moved[i] + change > search_.high[i]) change = -change;
      moved[i] += change;
      residuals_(moved, slopes_[i]);
      for (size_t j = 0; j < misses_.size(); ++j)
        slopes_[i][j] = (slopes_[i][j] - misses_[j]) / change;
      for (size_t j = 0; j <= i; ++j) {
        at_.information[i * n_ + j] = at_.information[j * n_ + i] = dot(slopes_[i], slopes_[j]);
      }
      downhill_[i] = -dot(slopes_[i], misses_);
      if (!std::isfinite(at_.information[i * n_ + i])) return false;
      scales_[i] = std::max(scales_[i], at_.information[i * n_ + i]);
    }
    return true;
  }

  // The damped step. A parameter that it would carry past a bound stops there, and the others
  // are then solved for again.
  Vector damped_step() const {
    Vector matrix = at_.information, right = downhill_;
    const auto hold = [&](size_t i, double move) {
      for (size_t j = 0; j < n_; ++j) {
        right[j] -= matrix[j * n_ + i] * move;
        matrix[i * n_ + j] = matrix[j * n_ + i] = 0;
      }
      matrix[i * n_ + i] = 1;
      right[i] = move;
    };
    for (size_t i = 0; i < n_; ++i) {
      matrix[i * n_ + i] += damping_ * scales_[i];
      const double bound = downhill_[i] > 0 ? search_.high[i] : search_.low[i];
      if (scales_[i] == 0 || at_.parameters[i] == bound) hold(i, 0);
    }
    Vector step = solve(matrix, right);
    for (size_t i = 0; i < n_; ++i) {
      const double from = at_.parameters[i];
      const double to = std::clamp(from + step[i], search_.low[i], search_.high[i]);
      if (to == from + step[i]) continue;
      hold(i, to - from);
      step = solve(matrix, right);
    }
    return step;
  }

  // Takes one step downhill, and says whether another is worth taking.
  bool descend() {
    const double negligible = search_.negligible + kRelativeFall * at_.squares;
    Vector misses;
    for (double growth = 2; damping_ < 1e12; damping_ *= growth, growth *= 2) {
      const Vector step = damped_step();
      Vector point = at_.parameters;
      double promised = 2 * dot(step, downhill_);
      for (size_t i = 0; i < n_; ++i) {
        point[i] += step[i];
        for (size_t j = 0; j < n_; ++j) promised -= step[i] * at_.information[i * n_ + j] * step[j];
      }
      point = within_bounds(point);
      residuals_(point, misses);
      const double squares = dot(misses, misses), fall = at_.squares - squares;
      if (fall > 0) {
        // Nielsen's rule: the better the fall was foreseen, the less the next step is damped.
        const double foreseen = promised > 0 ? 2 * fall / promised - 1 : 0;
        damping_ = std::max(damping_ * std::max(0.1, 1 - std::pow(foreseen, 3)), 1e-12);
        at_.parameters = point;
        at_.squares = squares;
        misses_.swap(misses);
        return std::max(fall, promised) > negligible && squares > 1e-28;
      }
      if (promised >= 0 && promised <= negligible) break;
    }
    return false;
  }

  const Residuals& residuals_;
  const Search& search_;
  size_t n_;
  Minimum at_;
  std::vector<Vector> slopes_;
  Vector scales_, misses_, downhill_;
  double damping_ = 1e-3;
};

}  // namespace

Minimum least_squares(const Residuals& residuals, const Search& search) {
  return Descent(residuals, search).run();
}

}  // namespace lexcount
