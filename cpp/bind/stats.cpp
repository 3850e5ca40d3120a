#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "bind/arrays.hpp"
#include "stats/diversity.hpp"
#include "stats/folds.hpp"
#include "stats/least_squares.hpp"
#include "stats/power_tail.hpp"
#include "stats/rank_laws.hpp"

namespace lexcount {
namespace {

template <class T>
using Dense = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Floats = Dense<double>;

void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// An array's memory as records, each of which is some of its elements.
template <class Record, class Array>
std::span<Record> records_of(Array& array) {
  return {reinterpret_cast<Record*>(array.mutable_data()), array.nbytes() / sizeof(Record)};
}

Floats matrix(size_t rows, size_t columns) { return Floats({rows, columns}); }
Floats to_floats(std::span<const double> values) { return Floats(values.size(), values.data()); }
std::vector<double> to_vector(const Floats& values) {
  return {values.data(), values.data() + values.size()};
}

// One spectrum, or a matrix with one a row.
class Spectra {
 public:
  Spectra(const Floats& k, const Floats& types) : k_(span_of(k)), types_(span_of(types)) {
    require(k.size() == types.size() && (k.ndim() == 1 || k.ndim() == 2), "the shapes differ");
    rows_ = k.ndim() == 1 ? 1 : k.shape(0);
    width_ = k.shape(k.ndim() - 1);
  }
  size_t size() const { return rows_; }
  SpectrumView operator[](size_t row) const {
    return {k_.subspan(row * width_, width_), types_.subspan(row * width_, width_)};
  }

  // A matrix with the record that `measure` gives for each spectrum as a row.
  template <class Measure>
  Floats each(Measure measure) const {
    using Record = decltype(measure(SpectrumView{}));
    Floats found = matrix(rows_, sizeof(Record) / sizeof(double));
    const std::span<Record> rows = records_of<Record>(found);
    without_gil([&] {
      for (size_t row = 0; row < rows_; ++row) rows[row] = measure((*this)[row]);
    });
    return found;
  }

 private:
  std::span<const double> k_, types_;
  size_t rows_, width_;
};

py::tuple stacked(const std::vector<Spectrum>& spectra) {
  size_t width = 1;
  for (const Spectrum& spectrum : spectra) width = std::max(width, spectrum.k.size());
  Floats k = matrix(spectra.size(), width), types = matrix(spectra.size(), width);
  std::fill_n(k.mutable_data(), k.size(), 1);
  std::fill_n(types.mutable_data(), types.size(), 0);
  for (size_t row = 0; row < spectra.size(); ++row) {
    const size_t start = (row + 1) * width - spectra[row].k.size();
    std::ranges::copy(spectra[row].k, k.mutable_data() + start);
    std::ranges::copy(spectra[row].types, types.mutable_data() + start);
  }
  return py::make_tuple(k, types);
}

Search search_of(const Floats& start, const Floats& low, const Floats& high) {
  require(start.size() == low.size() && start.size() == high.size(), "the shapes differ");
  return {to_vector(start), to_vector(low), to_vector(high)};
}

py::object to_tuple(const Minimum& minimum) {
  if (!minimum.converged) return py::none();
  const size_t n = minimum.parameters.size();
  return py::make_tuple(to_floats(minimum.parameters), minimum.squares,
                        Floats({n, n}, minimum.information.data()));
}

RankLaw rank_law(int number, const Floats& parameters) {
  const auto law = static_cast<RankLaw>(number);
  require(
      number >= 0 && law <= RankLaw::kDouble && span_of(parameters).size() == parameters_of(law),
      "no such law");
  return law;
}

void bind_spectra(py::module_& module) {
  module.def("rarefy", [](const Floats& k, const Floats& types, double units, const Floats& drawn) {
    const Spectra spectra(k, types);
    const std::span<const double> sizes = span_of(drawn);
    Floats found = matrix(sizes.size(), 2);
    const std::span<Rarefied> rows = records_of<Rarefied>(found);
    without_gil([&] {
      for (size_t i = 0; i < rows.size(); ++i) rows[i] = rarefy(spectra[0], units, sizes[i]);
    });
    return found;
  });
  module.def("fit_power_tails",
             [](const Floats& k, const Floats& types, double xmin, double fewest) {
               return Spectra(k, types).each(
                   [=](SpectrumView row) { return fit_power_tail(row, xmin, fewest); });
             });
  module.def("bootstrap_power_tail",
             [](const Floats& k, const Floats& types, double xmin, double fewest, uint64_t seed,
                uint64_t first, size_t replicas) {
               const SpectrumView spectrum = Spectra(k, types)[0];
               Floats found = matrix(replicas, 4);
               const std::span<PowerTail> refits = records_of<PowerTail>(found);
               without_gil([&] {
                 const PowerTail fit = fit_power_tail(spectrum, xmin, fewest);
                 require(!std::isnan(fit.exponent), "there is no fit to draw from");
                 bootstrap_power_tail(spectrum, fit, xmin, fewest, seed, first, refits);
               });
               return found;
             });
  module.def("least_squares", [](const py::function& residuals, const Floats& start,
                                 const Floats& low, const Floats& high) {
    const auto call = [&](std::span<const double> point, std::vector<double>& found) {
      found = to_vector(residuals(to_floats(point)).cast<Floats>());
    };
    return to_tuple(least_squares(call, search_of(start, low, high)));
  });
}

void bind_rank_laws(py::module_& module) {
  module.def("estimate_rank_laws", [](const Floats& k, const Floats& types) {
    struct Estimates {
      RankSummary summary;
      double endless_alpha;
      FiniteFit finite;
      RankLines lines;
    };
    return Spectra(k, types).each([](SpectrumView row) {
      const RankSummary summary = summarise_ranks(row);
      return Estimates{summary, likeliest_exponent(1, summary.mean_log_rank),
                       fit_finite_power_law(row), fit_rank_lines(row)};
    });
  });
  module.def("fit_rank_lines", [](const Floats& k, const Floats& types) {
    return Spectra(k, types).each(fit_rank_lines);
  });
  module.def("bin_ranks", [](const Floats& k, const Floats& types) {
    const std::vector<RankBin> bins = bin_ranks(Spectra(k, types)[0]);
    Floats found = matrix(bins.size(), 2);
    std::ranges::copy(bins, records_of<RankBin>(found).begin());
    return found;
  });
  module.def("match_power_law", [](const Floats& k, const Floats& types, bool finite) {
    const SpectrumView spectrum = Spectra(k, types)[0];
    const PowerLaw law =
        without_gil([&] { return match_power_law(summarise_ranks(spectrum), finite); });
    return py::make_tuple(law.alpha, law.support, to_floats(law.slopes));
  });
  module.def("measure_ranks",
             [](const Floats& k, const Floats& types, const Floats& ranks, bool lines) {
               const Spectra spectra(k, types);
               Floats found = matrix(spectra.size(), kFirstShare + ranks.size());
               for (size_t row = 0; row < spectra.size(); ++row) {
                 measure_ranks(spectra[row], span_of(ranks), lines, found.mutable_data(row));
               }
               return found;
             });
  module.def("simulate_power_law",
             [](double alpha, double support, double n_tokens, const Floats& ranks, bool lines,
                uint64_t seed, uint64_t first, size_t replicas) {
               require(alpha >= 0 && support >= 1 && n_tokens >= 1, "no such law");
               Floats found = matrix(replicas, kFirstShare + ranks.size());
               double* rows = found.mutable_data();
               const std::span<const double> at = span_of(ranks);
               without_gil([&] {
                 simulate_power_law({alpha, support}, n_tokens, at, lines, seed, first,
                                    first + replicas, rows);
               });
               return found;
             });
  module.def("rank_bin_edges", [] { return to_floats(rank_bin_edges()); });
  module.def("typical_ranked_sample", [](int law, const Floats& parameters, double n_tokens) {
    const Spectrum typical =
        typical_sample(rank_law(law, parameters), span_of(parameters), n_tokens);
    return py::make_tuple(to_floats(typical.k), to_floats(typical.types));
  });
  module.def("fit_rank_law", [](int number, const Floats& tokens_by_bin, const Floats& start,
                                const Floats& low, const Floats& high) {
    const std::span<const double> tokens = span_of(tokens_by_bin);
    require(tokens.size() <= rank_bin_edges().size(), "there are too many bins");
    const RankLaw law = rank_law(number, start);
    const Search search = search_of(start, low, high);
    const RankLawFit fit = without_gil([&] { return fit_rank_law(law, tokens, search); });
    return py::make_tuple(to_tuple(fit.minimum), to_floats(fit.log_shares));
  });
}

using Ranks = Dense<uint32_t>;
using Records = py::array_t<uint16_t, py::array::c_style>;

FoldedPassages folded(const Ranks& ranks, const Ints& passages, const Ints& blocks,
                      const Ints& folds) {
  const FoldedPassages batch{span_of(ranks), span_of(passages), span_of(blocks), span_of(folds)};
  require(blocks.size() == folds.size() + 1 && passages.size() > 0 &&
              batch.block_offsets.back() == ranks.size() &&
              batch.passage_offsets.back() == ranks.size(),
          "the offsets do not fit the tokens");
  return batch;
}

// Without `passages` the tables can only be read.
FoldTables fold_tables(Ints& counts, Ints* passages, Records& rare, Ints& by_fold) {
  const std::span<int64_t> sums = records_of<int64_t>(by_fold);
  require(sums.size() == 2 * kFolds &&
              (!passages || span_of(counts).size() == kFolds * passages->size()),
          "the tables do not fit together");
  return {records_of<int64_t>(counts),
          passages ? records_of<int64_t>(*passages) : std::span<int64_t>{},
          records_of<RareRecord>(rare), sums.first(kFolds), sums.last(kFolds)};
}

void bind_folds(py::module_& module) {
  module.attr("WHOLE_FACTOR") = kWholeFactor;
  module.attr("MOST_PASSAGES") = RareRecord::kMostPassages;
  module.def("tally_folds",
             [](const Ranks& ranks, const Ints& passages, const Ints& blocks, const Ints& folds,
                const Dense<uint64_t>& kept, const Ranks& before, uint32_t first_single,
                Ints counts, Ints common_passages, Records rare, Ints by_fold) {
               const FoldedPassages batch = folded(ranks, passages, blocks, folds);
               const RareIndex index{span_of(kept), span_of(before), first_single};
               const FoldTables tables = fold_tables(counts, &common_passages, rare, by_fold);
               without_gil([&] { tally_folds(batch, index, tables); });
             });
  module.def("spectra_of_halves", [](Ints counts, Records rare, Ints by_fold, Floats runs) {
    const FoldTables tables = fold_tables(counts, nullptr, rare, by_fold);
    const std::span<const RareRun> rows = records_of<RareRun>(runs);
    return stacked(without_gil([&] { return spectra_of_halves(tables, rows); }));
  });
  module.def("growth_of_halves", [](const Ranks& ranks, const Ints& orders, const Ints& n) {
    require(span_of(ranks).size() >= kFolds && span_of(orders).size() == kHalves * kFolds / 2,
            "the blocks do not fit the tokens");
    Floats found = matrix(kHalves, n.size());
    double* types = found.mutable_data();
    without_gil([&] { growth_of_halves(span_of(ranks), span_of(orders), span_of(n), types); });
    return found;
  });
  module.def("tally_diversity", [](const Ranks& ranks, const Ints& passages, const Ints& blocks,
                                   const Ints& folds, size_t n_types, int64_t window,
                                   int64_t shortest, Ints by_fold) {
    const FoldedPassages batch = folded(ranks, passages, blocks, folds);
    const std::span<DiversitySums> sums = records_of<DiversitySums>(by_fold);
    require(sums.size() == kFolds && window >= 1, "the sums need a row a fold, and a window");
    without_gil([&] { tally_diversity(batch, n_types, window, shortest, sums); });
  });
}

}  // namespace

void bind_stats(py::module_& module) {
  bind_spectra(module);
  bind_rank_laws(module);
  bind_folds(module);
}

}  // namespace lexcount
