#include <algorithm>
#include <cmath>

#include "bind/arrays.hpp"
#include "compare/dealing.hpp"

namespace lexcount {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<T> elements_to_write(Array<T>& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

void check_counters(const Array<uint8_t>& counters) {
  if (counters.ndim() != 2 || counters.shape(0) == 0 || counters.shape(1) < 8) {
    throw py::value_error("the counters need a row of eight bytes or more for each part");
  }
}

// Counts tokens[begins[i]:ends[i]] in row parts[i] of `counters`.
void count_stretches(const Array<uint32_t>& tokens, const Ints& begins, const Ints& ends,
                     const Ints& parts, const Array<uint32_t>& place_of_rank,
                     Array<uint8_t> counters) {
  check_counters(counters);
  if (place_of_rank.size() == 0 || begins.size() != parts.size() || ends.size() != parts.size()) {
    throw py::value_error("the arrays do not fit one another");
  }
  const auto ranks = span_of(tokens), places = span_of(place_of_rank);
  const auto from = span_of(begins), to = span_of(ends), rows = span_of(parts);
  const py::ssize_t n_rows = counters.shape(0), width = counters.shape(1);
  uint8_t* table = counters.mutable_data();
  without_gil([&] {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (from[i] < 0 || from[i] > to[i] || to[i] > std::ssize(ranks) || rows[i] < 0 ||
          rows[i] >= n_rows) {
        throw std::out_of_range("a stretch lies outside the tokens or the parts");
      }
      add_to_counters({ranks.data() + from[i], ranks.data() + to[i]}, places,
                      {table + rows[i] * width, static_cast<size_t>(width)});
    }
  });
}

Ints counts_by_part(const Array<uint8_t>& counters, const Array<uint32_t>& places,
                    const Array<uint8_t>& widths) {
  check_counters(counters);
  if (places.size() != widths.size()) throw py::value_error("each place needs a width");
  const auto n_parts = static_cast<size_t>(counters.shape(0));
  Ints counts({places.size(), counters.shape(0)});
  const auto out = elements_to_write(counts);
  const auto table = span_of(counters), sizes = span_of(widths);
  const auto starts = span_of(places);
  without_gil([&] { read_counters(table, n_parts, starts, sizes, out); });
  return counts;
}

py::tuple score(const Ints& counts, const Array<double>& shares, const Array<float>& hands) {
  if (counts.ndim() != 2 || hands.ndim() != 2 || hands.size() == 0 ||
      counts.shape(1) != shares.size() || hands.shape(0) != shares.size()) {
    throw py::value_error("counts, shares and hands must agree on the number of parts");
  }
  const double highest = std::sqrt(static_cast<double>(shares.size()));
  Ints observed(counts.shape(0)), by_chance(static_cast<py::ssize_t>(highest * kStepsAScore) + 2);
  const auto steps = elements_to_write(observed), histogram = elements_to_write(by_chance);
  const Deals deals{span_of(shares), span_of(hands)};
  const auto uses = span_of(counts);
  without_gil([&] {
    std::ranges::fill(histogram, 0);
    score_deals(deals, uses, steps, histogram);
  });
  return py::make_tuple(observed, by_chance);
}

}  // namespace

void bind_compare(py::module_& module) {
  module.def("count_stretches", &count_stretches, py::arg("tokens"), py::arg("begins"),
             py::arg("ends"), py::arg("parts"), py::arg("place_of_rank"),
             py::arg("counters").noconvert());
  module.def("counts_by_part", &counts_by_part);
  module.def("score_deals", &score);
}

}  // namespace lexcount
