// Nonlinear least squares for a few parameters within bounds, by Levenberg and Marquardt's method.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace lexcount {

// Fills `residuals` for the parameters given. They may be NaN where the model is undefined.
using Residuals = std::function<void(std::span<const double>, std::vector<double>& residuals)>;

struct Search {
  std::vector<double> start, low, high;
  double step = 1e-7;     // of the differences that give slopes, relative to each parameter
  double negligible = 0;  // a fall in the sum of squares that is not worth another step
};

struct Minimum {
  std::vector<double> parameters;
  double squares = 0;
  std::vector<double> information;  // JᵀJ by rows, where J holds the residuals' slopes
  bool converged = false;
};

Minimum least_squares(const Residuals& residuals, const Search& search);

}  // namespace lexcount
