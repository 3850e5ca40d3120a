#include "bind/arrays.hpp"
#include "corpus/sample.hpp"
#include "graph/graph.hpp"
#include "graph/links.hpp"

namespace lexcount {
namespace {

using Codes = py::array_t<uint32_t, py::array::c_style>;
using FoldSets = py::array_t<uint16_t, py::array::c_style>;

void bind_graph(py::module_& module) {
  module.def("count_links", [](const Codes& ranks, const Ints& offsets, const Ints& fold_edges,
                               size_t n_types, size_t span) {
    const Sample sample{{span_of(ranks), span_of(offsets)}, span_of(fold_edges), n_types};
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

void bind_samples(py::module_& module) { bind_graph(module); }

}  // namespace lexcount
