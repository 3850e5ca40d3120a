#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <limits>

#include "sequence/pairs.hpp"

namespace py = pybind11;

namespace lexcount {
namespace {

using Codes = py::array_t<uint32_t, py::array::c_style>;

py::tuple number_pairs_of_arrays(const Codes& left, const Codes& right) {
  const auto size = static_cast<size_t>(left.size());
  if (left.size() != right.size() || size > std::numeric_limits<uint32_t>::max())
    throw py::value_error("left and right need one length, below 2**32");
  Codes codes(left.size());
  const std::span<uint32_t> out(codes.mutable_data(), size);
  std::vector<uint32_t> counts;
  {
    py::gil_scoped_release released;
    counts = number_pairs({left.data(), size}, {right.data(), size}, out);
  }
  return py::make_tuple(codes, Codes(static_cast<py::ssize_t>(counts.size()), counts.data()));
}

}  // namespace

void bind_sequence(py::module_& module) {
  module.def("number_pairs", &number_pairs_of_arrays, py::arg("left"), py::arg("right"));
}

}  // namespace lexcount
