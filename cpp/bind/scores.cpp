#include "scores/scores.hpp"

#include "bind/arrays.hpp"

namespace lexcount {

void bind_scores(py::module_& module) {
  py::class_<Scorer>(module, "Scorer")
      .def(py::init<size_t>())
      .def("score", [](Scorer& self, const py::buffer& data, const Ints& begins, const Ints& ends,
                       const Ints& document_ends, bool resumes, bool continues) {
        const Held held(data);
        const Strings strings{held.bytes(), span_of(begins), span_of(ends)};
        const auto bounds = span_of(document_ends);
        const auto sums =
            without_gil([&] { return self.score(strings, bounds, resumes, continues); });
        Ints found({sums.size(), sizeof(ScoreSums) / sizeof(int64_t)});
        if (!sums.empty()) std::memcpy(found.mutable_data(), sums.data(), found.nbytes());
        return found;
      });
}

}  // namespace lexcount
