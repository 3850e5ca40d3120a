#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <span>

#include "stats/diversity.hpp"
#include "stats/power_tail.hpp"

namespace py = pybind11;

namespace lexcount {
namespace {

template <class T>
using Dense = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> elements(const Dense<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

Dense<double> fit_power_tails(const Dense<double>& values, const Dense<double>& weights,
                              double xmin, double fewest) {
  if (values.ndim() != 2 || values.size() != weights.size()) {
    throw py::value_error("values and weights must be matrices of one shape");
  }
  const auto rows = static_cast<std::size_t>(values.shape(0));
  const auto width = static_cast<std::size_t>(values.shape(1));
  Dense<double> fits({values.shape(0), py::ssize_t{4}});
  double* out = fits.mutable_data();
  {
    py::gil_scoped_release unlocked;
    for (std::size_t row = 0; row < rows; ++row) {
      const PowerTail fit =
          fit_power_tail(elements(values).subspan(row * width, width),
                         elements(weights).subspan(row * width, width), xmin, fewest);
      for (const double field : {fit.xmin, fit.exponent, fit.distance, fit.size}) *out++ = field;
    }
  }
  return fits;
}

}  // namespace

void bind_stats(py::module_& module) {
  using Tokens = Dense<std::uint32_t>;
  module.def("fit_power_tails", &fit_power_tails);
  module.def("moving_type_token_ratio", [](const Tokens& tokens, std::size_t window) {
    if (window == 0 || window > elements(tokens).size()) throw py::value_error("no window fits");
    py::gil_scoped_release unlocked;
    return moving_type_token_ratio(elements(tokens), window);
  });
  module.def("count_factors", [](const Tokens& tokens, double threshold, bool backwards) {
    py::gil_scoped_release unlocked;
    return count_factors(elements(tokens), threshold, backwards);
  });
}

}  // namespace lexcount
