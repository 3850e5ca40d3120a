// The discrete power law k^-s / ζ(s, xmin), fitted to a spectrum by exact maximum likelihood.
#pragma once

#include <limits>
#include <span>

namespace lexcount {

struct PowerTail {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  double xmin = kNone;
  double exponent = kNone;
  double distance = kNone;  // Kolmogorov-Smirnov, over all integers from xmin
  double size = kNone;      // observations from xmin up
};

// `values` never fall, and each is seen `weights` times, which may be 0. With `xmin` 0, tries
// each value that leaves `fewest` observations and keeps the one of least distance.
PowerTail fit_power_tail(std::span<const double> values, std::span<const double> weights,
                         double xmin, double fewest);

}  // namespace lexcount
