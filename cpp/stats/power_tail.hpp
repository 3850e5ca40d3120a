// The discrete power law k^-s / ζ(s, xmin): Clauset, Shalizi and Newman's fit and bootstrap.
#pragma once

#include <cstdint>
#include <span>

#include "stats/spectrum.hpp"

namespace lexcount {

struct PowerTail {
  double xmin = kNoValue;
  double exponent = kNoValue;
  double distance = kNoValue;  // Kolmogorov-Smirnov, over all integers from xmin
  double size = kNoValue;      // observations from xmin up
};

// The s whose mean of ln(k / xmin) is `mean_log`, which is exact maximum likelihood.
double likeliest_exponent(double xmin, double mean_log);

// With `xmin` 0, tries each count that leaves `fewest` types and keeps the one of least distance.
PowerTail fit_power_tail(SpectrumView spectrum, double xmin, double fewest);

// Fits, as the data were, replicas that follow the data below fit.xmin and the law from there up.
void bootstrap_power_tail(SpectrumView spectrum, const PowerTail& fit, double xmin, double fewest,
                          uint64_t seed, uint64_t first_replica, std::span<PowerTail> refits);

}  // namespace lexcount
