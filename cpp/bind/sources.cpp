#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bind/arrays.hpp"
#include "sources/lines.hpp"
#include "sources/small_files.hpp"
#include "sources/validation.hpp"

namespace lexcount {
namespace {

// Draws strings until they fill `size` bytes, the iterator ends, or an item needs Python's care:
// it is no str, is longer than `size`, or has no UTF-8. Returns (data, offsets, [that item]).
py::tuple pack_strings(const py::object& iterator, size_t size) {
  if (!PyIter_Check(iterator.ptr())) throw py::type_error("an iterator is needed");
  std::string data;
  std::vector<int64_t> offsets{0};
  py::list unusual;
  while (data.size() + sizeof(int64_t) * (offsets.size() - 1) < size) {
    const auto item = py::reinterpret_steal<py::object>(PyIter_Next(iterator.ptr()));
    if (!item && PyErr_Occurred()) throw py::error_already_set();
    if (!item) break;
    PyObject* text = item.ptr();
    const bool fits = PyUnicode_Check(text) && size_t(PyUnicode_GetLength(text)) <= size;
    if (fits && PyUnicode_IS_ASCII(text)) {
      data.append(static_cast<const char*>(PyUnicode_DATA(text)), PyUnicode_GET_LENGTH(text));
    } else if (const auto encoded =  // a copy, where PyUnicode_AsUTF8 would enlarge the string
               py::reinterpret_steal<py::bytes>(fits ? PyUnicode_AsUTF8String(text) : nullptr)) {
      data.append(std::string_view(encoded));
    } else {
      PyErr_Clear();
      unusual.append(item);
      break;
    }
    offsets.push_back(data.size());
  }
  return py::make_tuple(py::bytes(data), to_array(offsets), unusual);
}

}  // namespace

void bind_sources(py::module_& module) {
  module.def("pack_strings", pack_strings);
  module.def("whole_lines_size",
             [](const py::buffer& data) { return whole_lines_size(Held(data).text()); });
  module.def("translate_newlines", [](const py::buffer& data, const py::buffer& out) {
    const Held from(data), to(out, PyBUF_WRITABLE);
    require_room(to, from.span().size());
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
  module.def("find_invalid_utf8", [](const py::buffer& data) -> int64_t {
    const Held held(data);
    return without_gil([&] { return find_invalid_utf8(held.text()); });
  });
  module.def("repair_utf8", [](const py::buffer& data) {
    const Held held(data);
    std::string repaired;
    const size_t replaced = without_gil([&] { return repair_utf8(held.text(), repaired); });
    return py::make_tuple(py::bytes(repaired), replaced);
  });
  module.def("file_statuses", [](std::string_view paths) {
    return to_array(without_gil([&] { return file_statuses(paths); }));
  });
  using Sizes = py::array_t<int64_t, py::array::c_style>;
  module.def("read_small_files",
             [](std::string_view paths, const Sizes& sizes, const py::buffer& out) {
               const Held to(out, PyBUF_WRITABLE);
               const std::span<const int64_t> each(sizes.data(), sizes.size());
               const py::gil_scoped_release released;
               read_small_files(paths, each, to.span());
             });
  module.def("screen_texts", [](const py::buffer& data, const Sizes& sizes,
                                std::vector<std::string> signatures,
                                std::vector<std::string> openings, bool gutenberg,
                                bool invalid_utf8, bool raw) {
    const Held held(data, PyBUF_WRITABLE);
    const std::span<const int64_t> each(sizes.data(), sizes.size());
    const Suspicions suspicions{std::move(signatures), std::move(openings), gutenberg,
                                invalid_utf8};
    Screened found = without_gil([&] { return screen_texts(held.span(), each, suspicions, raw); });
    return py::make_tuple(to_array(std::move(found.offsets)), found.unusual, found.doubtful);
  });
}

}  // namespace lexcount
