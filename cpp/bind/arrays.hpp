// Passing buffers and NumPy arrays in and out.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <span>
#include <string_view>
#include <vector>

#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

namespace py = pybind11;

using Ints = py::array_t<int64_t, py::array::c_style>;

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
  ByteView bytes() const { return {static_cast<const uint8_t*>(view_.buf), span().size()}; }

 private:
  Py_buffer view_;
};

inline void require_room(const Held& out, size_t size) {
  if (out.span().size() < size) throw py::value_error("the output buffer is too small");
}

template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release released;
  return work();
}

template <class T, int kFlags>
std::span<const T> span_of(const py::array_t<T, kFlags>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// String i is data[offsets[i]:offsets[i + 1]].
inline Strings strings_of(const Held& data, const Ints& offsets) {
  const std::span<const int64_t> bounds = span_of(offsets);
  if (bounds.empty()) throw py::value_error("offsets need at least one entry");
  return {data.bytes(), bounds.first(bounds.size() - 1), bounds.subspan(1)};
}

template <class T>
py::array_t<T> adopt(Buffer<T> buffer) {
  auto* owned = new Buffer<T>(std::move(buffer));
  const py::capsule owner(owned, [](void* pointer) { delete static_cast<Buffer<T>*>(pointer); });
  return py::array_t<T>(static_cast<py::ssize_t>(owned->size()), owned->data(), owner);
}

inline py::array_t<int64_t> to_array(const std::vector<int64_t>& values) {
  return py::array_t<int64_t>(values.size(), values.data());
}

inline py::bytes to_bytes(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace lexcount
