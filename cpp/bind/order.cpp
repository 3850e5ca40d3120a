#include <algorithm>

#include "bind/arrays.hpp"
#include "order/gap_fit.hpp"
#include "order/gaps.hpp"
#include "order/random_documents.hpp"
#include "order/series.hpp"
#include "order/windows.hpp"

namespace lexcount {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using Ranks = Array<uint32_t>;
using Doubles = Array<double>;

void require(bool holds) {
  if (!holds) throw py::value_error("the sizes of the arrays do not match");
}

template <class T>
Array<T> zeros(py::array::ShapeContainer shape) {
  Array<T> array(std::move(shape));
  std::fill_n(array.mutable_data(), array.size(), T{});
  return array;
}

FoldedPassages passages_of(const Ranks& ranks, const Ints& offsets, const Ints& folds) {
  const FoldedPassages passages{{span_of(ranks), span_of(offsets)}, span_of(folds)};
  passages.check();
  return passages;
}

SeriesSums& sums_of(Ints& sums) {
  require(size_t(sums.nbytes()) == sizeof(SeriesSums));
  return *reinterpret_cast<SeriesSums*>(sums.mutable_data());
}

GroupedGaps groups_of(const Doubles& lower, const Doubles& upper, const Doubles& counts) {
  require(lower.size() == counts.size() && upper.size() == counts.size());
  return {span_of(lower), span_of(upper), span_of(counts)};
}

std::span<const int64_t> runs_of(const Ints& offsets, py::ssize_t groups) {
  const std::span<const int64_t> ends = span_of(offsets);
  require(!ends.empty() && ends.front() == 0 && ends.back() == groups &&
          std::ranges::is_sorted(ends));
  return ends;
}

void bind_gaps(py::module_& module) {
  module.def("add_gaps", [](const Ranks& ranks, const Ints& offsets, const Ints& folds,
                            const Array<uint64_t>& keys, size_t shortest, uint32_t first_rank,
                            Ranks& table) {
    const FoldedPassages passages = passages_of(ranks, offsets, folds);
    require(keys.size() == folds.size() && table.ndim() == 3 && table.shape(2) == kGapBins &&
            (table.shape(0) == 1 || table.shape(0) == kFolds) && table.shape(1) < 1 << 24);
    const GapTable out{table.mutable_data(), size_t(table.shape(0)), first_rank,
                       uint32_t(table.shape(1))};
    without_gil([&] { add_gaps(passages, span_of(keys), shortest, out); });
  });
  module.def("fit_gaps", [](const Doubles& lower, const Doubles& upper, const Doubles& counts,
                            const Ints& offsets, double beta, bool with_influence) {
    const GroupedGaps all = groups_of(lower, upper, counts);
    const std::span<const int64_t> ends = runs_of(offsets, counts.size());
    Doubles fits({offsets.size() - 1, py::ssize_t{2}});
    Doubles influence(with_influence ? counts.size() : 0);
    double *out = fits.mutable_data(), *moves = influence.mutable_data();
    without_gil([&] {
      for (size_t i = 0; i + 1 < ends.size(); ++i) {
        const size_t from = size_t(ends[i]), size = size_t(ends[i + 1]) - from;
        const GroupedGaps own{all.log_lower.subspan(from, size), all.log_upper.subspan(from, size),
                              all.counts.subspan(from, size)};
        const GapFit fit = fit_gaps(
            own, beta, with_influence ? std::span(moves + from, size) : std::span<double>());
        *out++ = fit.log_a, *out++ = fit.beta;
      }
    });
    return py::make_tuple(fits, influence);
  });
  module.def("sum_runs", [](const Ranks& counts, const Doubles& values, const Ints& offsets) {
    require(counts.ndim() == 2 && counts.shape(1) == values.size());
    const std::span<const int64_t> ends = runs_of(offsets, values.size());
    const py::ssize_t rows = counts.shape(0), runs = offsets.size() - 1;
    Ints sizes({rows, runs});
    Doubles sums({rows, runs});
    for (py::ssize_t row = 0; row < rows; ++row) {
      sum_runs(span_of(counts).subspan(size_t(row * values.size())), span_of(values), ends,
               sizes.mutable_data() + row * runs, sums.mutable_data() + row * runs);
    }
    return py::make_tuple(sizes, sums);
  });
  module.def("fit_gap_model", [](int model, const Doubles& lower, const Doubles& upper,
                                 const Doubles& counts, double lowest, double highest) {
    const GroupedGaps gaps = groups_of(lower, upper, counts);
    require(lowest <= highest);
    Doubles points = zeros<double>({counts.size()});
    const std::span out(points.mutable_data(), gaps.counts.size());
    const auto [s, shape, information] =
        without_gil([&] { return fit_gap_model(GapModel(model), gaps, lowest, highest, out); });
    return py::make_tuple(s, shape, information[0], information[1], information[2], points);
  });
}

void bind_series(py::module_& module) {
  module.def("add_rank_series", [](const Ranks& ranks, const Ints& offsets, const Ints& folds,
                                   size_t shortest, uint32_t first, uint32_t last, Ints& sums) {
    const FoldedPassages passages = passages_of(ranks, offsets, folds);
    SeriesSums& out = sums_of(sums);
    without_gil([&] { add_rank_series(passages, shortest, first, last, out); });
  });
  module.def("find_letter", [](const py::buffer& data, const Ints& offsets,
                               const py::buffer& form_data, const Ints& form_offsets, bool spaced) {
    const Held held(data), held_forms(form_data);
    const Strings types = strings_of(held, offsets), forms = strings_of(held_forms, form_offsets);
    types.check(), forms.check();
    const LetterPlaces found = without_gil([&] { return find_letter(types, forms, spaced); });
    return py::make_tuple(Ranks(found.entries.size(), found.entries.data()),
                          Ranks(found.long_types.size(), found.long_types.data()));
  });
  module.def("add_letter_series",
             [](const Ranks& ranks, const Ints& offsets, const Ints& folds, size_t shortest,
                const Ranks& entries, const Ranks& long_types, Ints& sums) {
               const FoldedPassages passages = passages_of(ranks, offsets, folds);
               SeriesSums& out = sums_of(sums);
               without_gil([&] {
                 add_letter_series(passages, shortest, span_of(entries), span_of(long_types), out);
               });
             });
}

void bind_taylor(py::module_& module) {
  module.def("measure_windows", [](const Ranks& ranks, const Ints& offsets, const Ints& folds,
                                   const Ints& windows) {
    const FoldedPassages passages = passages_of(ranks, offsets, folds);
    require(windows.size() == folds.size());
    py::ssize_t rows = 0;
    for (size_t i = 0; i < passages.size(); ++i) rows += passages.parts(i) > 1 ? kSubsets : 1;
    Ints types = zeros<int64_t>({folds.size()});
    Doubles lines = zeros<double>({rows, py::ssize_t{sizeof(LineSums) / sizeof(double)}});
    const WindowResults out{{types.mutable_data(), passages.size()},
                            reinterpret_cast<LineSums*>(lines.mutable_data())};
    without_gil([&] { measure_windows(passages, span_of(windows), out); });
    return py::make_tuple(types, lines);
  });
  module.def("draw_vocabularies", [](const Ints& uses, const Ints& types, const Ints& lengths,
                                     const Ints& reach, uint64_t seed) {
    require(uses.size() == types.size());
    Ints found = zeros<int64_t>({reach.size(), lengths.size()});
    const std::span out(found.mutable_data(), size_t(found.size()));
    without_gil([&] {
      draw_vocabularies(span_of(uses), span_of(types), span_of(lengths), span_of(reach), seed, out);
    });
    return found;
  });
}

}  // namespace

void bind_order(py::module_& module) {
  bind_gaps(module);
  bind_series(module);
  bind_taylor(module);
}

}  // namespace lexcount
