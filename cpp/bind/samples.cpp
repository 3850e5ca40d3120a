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

void bind_ngrams(py::module_& module) {
  module.def("count_token_blocks", [](const SampleArrays& arrays, size_t longest, double unseen) {
    const Sample sample = sample_of(arrays);
    return to_list(without_gil([&] { return count_token_blocks(sample, {longest, unseen}); }));
  });
  module.def(
      "count_spelled_blocks", [](const SampleArrays& arrays, const py::buffer& data,
                                 const Ints& offsets, bool letters, size_t longest, double unseen) {
        const Sample sample = sample_of(arrays);
        const Held held(data);
        const Strings spellings = strings_of(held, offsets);
        return to_list(without_gil(
            [&] { return count_spelled_blocks(sample, spellings, letters, {longest, unseen}); }));
      });
  module.def("sum_surprisals", [](const SampleArrays& arrays, size_t longest, size_t probe_step,
                                  const Floats& probabilities, const Floats& grid, size_t n_ranks) {
    const Sample sample = sample_of(arrays);
    if (span_of(probabilities).size() != sample.n_types || grid.ndim() != 2 || grid.shape(1) != 2) {
      throw py::value_error("give a probability for each type, and smoothings as pairs");
    }
    std::vector<Smoothing> smoothings;
    for (py::ssize_t s = 0; s < grid.shape(0); ++s)
      smoothings.push_back({grid.at(s, 0), grid.at(s, 1)});
    Surprisals found = without_gil([&] {
      return sum_surprisals(Contexts(sample, longest, probe_step), longest, span_of(probabilities),
                            smoothings, n_ranks);
    });
    return py::make_tuple(adopt(std::move(found.bits)), adopt(std::move(found.uses)),
                          to_array(found.smoothings));
  });
}

void bind_graph(py::module_& module) {
  module.def("count_links", [](const SampleArrays& arrays, size_t span) {
    const Sample sample = sample_of(arrays);
    Links links = without_gil([&] { return count_links(sample, span); });
    return py::make_tuple(adopt(std::move(links.ends)), adopt(std::move(links.weights)),
                          adopt(std::move(links.folds)));
  });
  py::class_<Graph>(module, "Graph")
      .def(py::init([](size_t n_nodes, const Codes& ends) {
        return without_gil([&] { return Graph(n_nodes, span_of(ends)); });
      }))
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
  bind_graph(module);
}

}  // namespace lexcount
