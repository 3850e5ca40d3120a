// Columns of strings, where a loop in Python would cost more than counting them did.
#include <pybind11/stl.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "bind/arrays.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class Convert>
py::list to_list(const py::buffer& data, const Ints& offsets, Convert convert) {
  const Held held(data);
  const Strings strings = strings_of(held, offsets);
  strings.check();
  py::list items(strings.size());
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view text = as_text(strings[i]);
    PyObject* item = convert(text.data(), static_cast<py::ssize_t>(text.size()));
    if (!item) throw py::error_already_set();
    PyList_SET_ITEM(items.ptr(), static_cast<py::ssize_t>(i), item);
  }
  return items;
}

py::array_t<uint8_t> join_strings(const py::buffer& data, const Ints& begins, const Ints& ends,
                                  std::string_view ending) {
  const Held held(data);
  const Strings strings{held.bytes(), span_of(begins), span_of(ends)};
  strings.check();
  size_t size = ending.size() * strings.size();
  for (size_t i = 0; i < strings.size(); ++i) size += strings[i].size();
  py::array_t<uint8_t> joined(static_cast<py::ssize_t>(size));
  uint8_t* out = joined.mutable_data();
  without_gil([&] {
    for (size_t i = 0; i < strings.size(); ++i) {
      out = std::ranges::copy(ending, std::ranges::copy(strings[i], out).out).out;
    }
  });
  return joined;
}

int64_t find_string(const py::buffer& data, const Ints& offsets, std::string_view wanted) {
  const Held held(data);
  const Strings strings = strings_of(held, offsets);
  const std::string_view text = held.text();
  for (size_t i = 0; i < strings.size(); ++i) {
    const auto begin = static_cast<size_t>(strings.begins[i]);
    const auto end = static_cast<size_t>(strings.ends[i]);
    // Many types have the wanted length, but few its last byte too: this branch is predictable.
    const bool ends_alike =
        end - 1 >= text.size() || wanted.empty() || text[end - 1] == wanted.back();
    if (((end - begin == wanted.size()) & ends_alike) &&
        text.substr(begin, end - begin) == wanted) {
      return static_cast<int64_t>(i);
    }
  }
  return -1;
}

// Whether no format has to escape the cell, and no spreadsheet could take it for a formula.
bool is_plain(ByteView cell) {
  const uint8_t *p = cell.data(), *end = p + cell.size();
  while (p < end && *p == ' ') ++p;
  constexpr uint8_t kFullWidthLead = 0xEF;
  if (p < end && (*p == '=' || *p == '+' || *p == '-' || *p == '@' || *p == kFullWidthLead)) {
    return false;
  }
  while (p < end) {
    if (*p < 0x80) {
      if (*p < ' ' || *p == 0x7F || *p == '"' || *p == '\\') return false;
      ++p;
    } else if (valid_char_size(p, end) == 0 || !Py_UNICODE_ISPRINTABLE(next_char(p))) {
      return false;
    }
  }
  return true;
}

// Numbers if there is no data, and else the offsets of strings.
using Column = std::pair<std::optional<py::buffer>, Ints>;

py::bytes format_rows(const std::vector<Column>& columns, const std::vector<std::string>& frame,
                      size_t rows, const py::function& escape) {
  if (frame.size() != columns.size() + 1) throw py::value_error("the frame does not fit");
  std::vector<std::unique_ptr<Held>> held(columns.size());
  std::vector<Strings> strings(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [data, numbers] = columns[i];
    if (span_of(numbers).size() != rows + data.has_value()) throw py::value_error("ragged columns");
    if (!data) continue;
    held[i] = std::make_unique<Held>(*data);
    (strings[i] = strings_of(*held[i], numbers)).check();
  }
  std::string lines;
  char digits[20];
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      lines += frame[i];
      if (!held[i]) {
        const char* end =
            std::to_chars(digits, std::end(digits), columns[i].second.data()[row]).ptr;
        lines.append(digits, static_cast<size_t>(end - digits));
      } else if (const ByteView cell = strings[i][row]; is_plain(cell)) {
        lines += as_text(cell);
      } else {
        lines += escape(as_text(cell)).cast<std::string>();
      }
    }
    lines += frame.back();
  }
  return lines;
}

}  // namespace

void bind_strings(py::module_& module) {
  module.def("list_bytes", [](const py::buffer& data, const Ints& offsets) {
    return to_list(data, offsets, PyBytes_FromStringAndSize);
  });
  module.def("list_names", [](const py::buffer& data, const Ints& offsets) {
    return to_list(data, offsets, [](const char* text, py::ssize_t size) {
      return PyUnicode_DecodeUTF8(text, size, "backslashreplace");
    });
  });
  module.def("join_strings", &join_strings);
  module.def("find_string", &find_string);
  module.def("format_rows", &format_rows);
}

}  // namespace lexcount
