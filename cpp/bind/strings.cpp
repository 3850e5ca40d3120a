// Columns of strings, where a loop in Python would cost more than counting them did.
#include <pybind11/stl.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "bind/arrays.hpp"
#include "count/key_table.hpp"
#include "simd/dispatch.hpp"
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

py::tuple number_strings(const py::iterable& texts) {
  constexpr size_t kBytesAtOnce = 32 << 10;
  KeyTable table(choose_kernel(""));
  Buffer<uint8_t> data;
  Buffer<uint32_t> numbers;
  PieceList pieces;
  const auto number_held = [&] {
    if (!data.empty()) table.intern(data.data(), pieces, numbers.extend(pieces.size()));
    data.clear();
    pieces.clear();
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  for (const py::handle text : texts) {
    py::ssize_t size = 0;
    const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (!utf8) throw py::error_already_set();
    // With its closing zero, since a key cannot be empty.
    const size_t start = data.size();
    data.append(reinterpret_cast<const uint8_t*>(utf8), static_cast<size_t>(size) + 1);
    pieces.add(start, data.size());
    if (data.size() >= kBytesAtOnce) number_held();
  }
  number_held();

  std::vector<int64_t> offsets{0};
  for (uint32_t number = 1; number < table.limit(); ++number) {
    data.append(table[number].data(), table[number].size() - 1);
    offsets.push_back(static_cast<int64_t>(data.size()));
  }
  for (uint32_t& number : numbers) --number;
  return py::make_tuple(adopt(std::move(numbers)), adopt(std::move(data)), to_array(offsets));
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
  std::vector<const int64_t*> numbers_of(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [data, numbers] = columns[i];
    if (span_of(numbers).size() != rows + data.has_value()) throw py::value_error("ragged columns");
    numbers_of[i] = numbers.data();
    if (!data) continue;
    held[i] = std::make_unique<Held>(*data);
    (strings[i] = strings_of(*held[i], numbers)).check();
  }
  constexpr size_t kMostDigits = 20;
  Buffer<char> lines;
  const auto add = [&](std::string_view text) {
    char* out = lines.extend(text.size());
    for (const char c : text) *out++ = c;  // too short to be worth a call
  };
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      add(frame[i]);
      if (!held[i]) {
        char* out = lines.extend(kMostDigits);
        lines.set_end(std::to_chars(out, lines.end(), numbers_of[i][row]).ptr);
      } else if (const ByteView cell = strings[i][row]; is_plain(cell)) {
        add(as_text(cell));
      } else {
        add(escape(as_text(cell)).cast<std::string>());
      }
    }
    add(frame.back());
  }
  return {lines.data(), lines.size()};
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
  module.def("number_strings", &number_strings);
  module.def("find_string", &find_string);
  module.def("format_rows", &format_rows);
}

}  // namespace lexcount
