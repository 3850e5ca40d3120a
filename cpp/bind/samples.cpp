#include <pybind11/functional.h>

#include "bind/arrays.hpp"
#include "corpus/sample.hpp"
#include "graph/graph.hpp"
#include "graph/links.hpp"
#include "ngrams/blocks.hpp"
#include "ngrams/surprisal.hpp"

namespace lexcount {
namespace {

using Codes = py::array_t<uint32_t, py::array::c_style>;
using FoldSets = py::array_t<uint16_t, py::array::c_style>;
using Floats = py::array_t<double, py::array::c_style>;

// From (ranks, offsets, fold edges, the number of types), which must outlive the result.
using SampleArrays = std::tuple<Codes, Ints, Ints, size_t>;
Sample sample_of(const SampleArrays& arrays) {
  const auto& [ranks, offsets, fold_edges, n_types] = arrays;
  return {{span_of(ranks), span_of(offsets)}, span_of(fold_edges), n_types};
}

py::list to_list(const std::vector<BlockCounts>& sizes) {
  py::list rows;
  for (const BlockCounts& size : sizes) {
    rows.append(py::make_tuple(
        to_array(size.counts), to_array(size.kinds), Ints(Sample::kFolds, size.blocks.data()),
        Ints(Sample::kFolds, size.singles.data()), Floats(Sample::kFolds, size.log_counts.data())));
  }
  return rows;
}

std::vector<Smoothing> smoothings_of(const Floats& grid) {
  if (grid.ndim() != 2 || grid.shape(1) != 2) throw py::value_error("give smoothings as pairs");
  std::vector<Smoothing> smoothings;
  for (py::ssize_t s = 0; s < grid.shape(0); ++s) {
    smoothings.push_back({grid.at(s, 0), grid.at(s, 1)});
  }
  return smoothings;
}

py::tuple to_tuple(Surprisals found) {
  return py::make_tuple(adopt(std::move(found.bits)), adopt(std::move(found.uses)),
                        to_array(found.smoothings));
}

py::tuple to_tuple(Links links) {
  return py::make_tuple(adopt(std::move(links.ends)), adopt(std::move(links.weights)),
                        adopt(std::move(links.folds)));
}

void raise_signals() {
  const py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void bind_ngrams(py::module_& module) {
  module.def("count_token_blocks", [](const SampleArrays& arrays, size_t longest, double unseen) {
    const Sample sample = sample_of(arrays);
    return to_list(without_gil([&] { return count_token_blocks(sample, {longest, unseen}); }));
  });
  py::class_<Speller>(module, "Speller")
      .def(py::init([](const py::buffer& data, const Ints& offsets, bool letters) {
        return std::make_unique<Speller>(strings_of(Held(data), offsets), letters);
      }))
      .def("learn",
           [](Speller& speller, const SampleArrays& arrays) {
             const Sample batch = sample_of(arrays);
             without_gil([&] { speller.learn(batch); });
           })
      .def_property_readonly("alphabet", &Speller::alphabet)
      .def_property_readonly("overflowed", &Speller::overflowed);
  module.def("count_spelled_blocks",
             [](const SampleArrays& arrays, Speller& speller, size_t longest, double unseen) {
               const Sample sample = sample_of(arrays);
               return to_list(without_gil(
                   [&] { return count_spelled_blocks(sample, speller, {longest, unseen}); }));
             });
  module.def("sum_surprisals", [](const SampleArrays& arrays, size_t longest, size_t probe_step,
                                  const Floats& probabilities, const Floats& grid, size_t n_ranks) {
    const Sample sample = sample_of(arrays);
    if (span_of(probabilities).size() != sample.n_types) {
      throw py::value_error("give a probability for each type");
    }
    const std::vector<Smoothing> smoothings = smoothings_of(grid);
    return to_tuple(without_gil([&] {
      return sum_surprisals(Contexts(sample, longest, probe_step), longest, span_of(probabilities),
                            smoothings, n_ranks);
    }));
  });
}

void bind_sorted_ngrams(py::module_& module) {
  using Writer = SortedNgrams::Writer;
  using Reader = SortedNgrams::Reader;
  const py::call_guard<py::gil_scoped_release> released;
  py::class_<SortedNgrams>(module, "SortedNgrams")
      .def(py::init([](size_t n, uint64_t alphabet, int descriptor) {
        return std::make_unique<SortedNgrams>(n, alphabet, descriptor, raise_signals);
      }))
      .def_readonly_static("PARTS", &SortedNgrams::kParts)
      .def("merge", &SortedNgrams::merge, released)
      .def("blocks", [](const SortedNgrams& table, size_t part) {
        return to_list(without_gil([&] { return read_blocks(table, part); }));
      });
  py::class_<Writer>(module, "SortedNgramWriter")
      .def(py::init<SortedNgrams&, size_t>(), py::keep_alive<1, 2>())
      .def("flush", &Writer::flush, released)
      .def("write_blocks",
           [](Writer& writer, const SampleArrays& arrays, Speller* speller) {
             const Sample batch = sample_of(arrays);
             without_gil([&] { write_blocks(batch, speller, writer); });
           })
      .def("write_contexts",
           [](Writer& writer, const SampleArrays& arrays, const Ints& positions, size_t step) {
             const Sample batch = sample_of(arrays);
             without_gil([&] { write_contexts(batch, span_of(positions), step, writer); });
           })
      .def("write_pairs", [](Writer& writer, const SampleArrays& arrays, size_t span) {
        const Sample batch = sample_of(arrays);
        without_gil([&] { write_pairs(batch, span, writer); });
      });
  py::class_<Reader>(module, "SortedNgramReader")
      .def(py::init<const SortedNgrams&, size_t>(), py::keep_alive<1, 2>())
      .def_property_readonly("at_end", &Reader::at_end)
      .def("links", [](Reader& reader, size_t most) {
        LinksAndNeighbours found = without_gil([&] { return read_links(reader, most); });
        return py::make_tuple(to_tuple(std::move(found.links)), adopt(std::move(found.neighbours)));
      });
  py::class_<TableSurprisals>(module, "TableSurprisals")
      .def(py::init([](const SortedNgrams& table, const Floats& probabilities, const Floats& grid,
                       size_t n_ranks) {
             return std::make_unique<TableSurprisals>(table, span_of(probabilities),
                                                      smoothings_of(grid), n_ranks);
           }),
           py::keep_alive<1, 2>())
      .def("probe", &TableSurprisals::probe, released)
      .def("choose", &TableSurprisals::choose, released)
      .def("add", &TableSurprisals::add, released)
      .def("take", [](TableSurprisals& sums) { return to_tuple(sums.take()); });
}

void bind_graph(py::module_& module) {
  module.def("count_links", [](const SampleArrays& arrays, size_t span) {
    const Sample sample = sample_of(arrays);
    return to_tuple(without_gil([&] { return count_links(sample, span); }));
  });
  py::class_<Graph>(module, "Graph")
      .def(py::init([](size_t n_nodes, const Codes& ends) {
        return without_gil([&] { return Graph(n_nodes, span_of(ends)); });
      }))
      .def(py::init([](size_t n_nodes, const Codes& ends, const Codes& neighbours,
                       size_t links_at_once, std::function<void()> release) {
             return without_gil([&] {
               return Graph(n_nodes, span_of(ends), span_of(neighbours), links_at_once,
                            std::move(release));
             });
           }),
           py::keep_alive<1, 4>())
      .def("degrees", [](const Graph& graph) { return adopt(graph.degrees()); })
      .def("neighbours_degrees",
           [](const Graph& graph) {
             return adopt(without_gil([&] { return graph.neighbours_degrees(); }));
           })
      .def("triangles",
           [](const Graph& graph, const FoldSets& folds, const FoldSets& subgraphs, size_t least) {
             Triangles found = without_gil(
                 [&] { return graph.triangles(span_of(folds), span_of(subgraphs), least); });
             constexpr py::ssize_t kSums = sizeof(SubgraphSums) / sizeof(double);
             return py::make_tuple(
                 adopt(std::move(found.by_node)),
                 py::array_t<double>({subgraphs.size(), kSums}, &found.subgraphs[0].nodes));
           })
      .def("distances", [](const Graph& graph, const Codes& sources) {
        const Distances found = without_gil([&] { return graph.distances(span_of(sources)); });
        return py::make_tuple(to_array(found.reached), to_array(found.total));
      });
}

}  // namespace

void bind_samples(py::module_& module) {
  bind_ngrams(module);
  bind_sorted_ngrams(module);
  bind_graph(module);
}

}  // namespace lexcount
