#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "sources/lines.hpp"
#include "sources/small_files.hpp"

namespace py = pybind11;

namespace lexcount {
namespace {

// The bytes of a contiguous Python buffer, held for as long as this lives.
class Held {
 public:
  explicit Held(const py::buffer& buffer, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(buffer.ptr(), &view_, flags) != 0) throw py::error_already_set();
  }
  Held(const Held&) = delete;
  ~Held() { PyBuffer_Release(&view_); }
  std::span<char> span() const { return {static_cast<char*>(view_.buf), size_t(view_.len)}; }
  std::string_view text() const { return {span().data(), span().size()}; }

 private:
  Py_buffer view_;
};

template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release released;
  return work();
}

py::array_t<int64_t> to_array(const std::vector<int64_t>& values) {
  return py::array_t<int64_t>(values.size(), values.data());
}

}  // namespace

void bind_sources(py::module_& module) {
  module.def("translate_newlines", [](const py::buffer& data, const py::buffer& out) {
    const Held from(data), to(out, PyBUF_WRITABLE);
    if (to.span().size() < from.span().size()) throw py::value_error("the output is too small");
    return without_gil([&]() -> int64_t {
      if (from.text().find('\r') == std::string_view::npos) return -1;
      return translate_newlines(from.text(), to.span().data());
    });
  });
  module.def("find_line_start", [](const py::buffer& data, size_t from) -> int64_t {
    return find_line_start(Held(data).text(), from);
  });
  module.def("count_line_ends", [](const py::buffer& data) {
    const Held held(data);
    return without_gil([&] { return count_line_ends(held.text()); });
  });
  module.def("find_gutenberg_hint", [](const py::buffer& data, size_t from) -> int64_t {
    const Held held(data);
    return without_gil([&] { return find_gutenberg_hint(held.text(), from); });
  });
  module.def("file_sizes", [](std::string_view paths) {
    return to_array(without_gil([&] { return file_sizes(paths); }));
  });
  module.def(
      "read_small_files",
      [](std::string_view paths, const py::array_t<int64_t, py::array::c_style>& sizes,
         std::vector<std::string> openings, bool gutenberg, bool raw, const py::buffer& out) {
        const Held to(out, PyBUF_WRITABLE);
        const std::span<const int64_t> each(sizes.data(), sizes.size());
        const Suspicions suspicions{std::move(openings), gutenberg};
        return to_array(
            without_gil([&] { return read_small_files(paths, each, suspicions, raw, to.span()); }));
      });
}

}  // namespace lexcount
