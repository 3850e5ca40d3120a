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

bool is_plain_ascii(uint8_t c) { return (c >= ' ') & (c < 0x7F) & (c != '"') & (c != '\\'); }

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
      if (!is_plain_ascii(*p++)) return false;
    } else if (valid_char_size(p, end) == 0 || !Py_UNICODE_ISPRINTABLE(next_char(p))) {
      return false;
    }
  }
  return true;
}

// One column of `format_rows`.
class Cells {
 public:
  // Numbers if there is no data, and else the offsets of strings.
  using Column = std::pair<std::optional<py::buffer>, Ints>;

  Cells(const Column& column, size_t rows) : numbers_(span_of(column.second)) {
    if (numbers_.size() != rows + column.first.has_value()) throw py::value_error("ragged columns");
    if (!column.first) return;
    held_ = std::make_unique<Held>(*column.first);
    strings_ = strings_of(*held_, column.second);
  }

  // Only this needs Python, and only for the few cells that are not plain.
  void escape(const py::function& escaped) {
    without_gil([&] {
      strings_.check();
      for (size_t row = 0; row < strings_.size(); ++row)
        if (!is_plain(strings_[row])) escapes_.emplace_back(row, "");
    });
    for (auto& [row, text] : escapes_) text = escaped(as_text(strings_[row])).cast<std::string>();
  }

  size_t most_bytes() const {
    if (!held_) return kMostDigits * numbers_.size();
    auto size = static_cast<size_t>(numbers_.back() - numbers_.front());
    for (const auto& [row, text] : escapes_) size += text.size();
    return size;
  }

  // Rows come in order. `out` may be written 32 bytes past the cell.
  uint8_t* put(size_t row, uint8_t* out) {
    if (!held_) {
      char* const digits = reinterpret_cast<char*>(out);
      return out + (std::to_chars(digits, digits + kMostDigits, numbers_[row]).ptr - digits);
    }
    if (escapes_done_ < escapes_.size() && escapes_[escapes_done_].first == row)
      return std::ranges::copy(escapes_[escapes_done_++].second, out).out;
    const ByteView cell = strings_[row];
    if (static_cast<size_t>(numbers_[row + 1]) + 32 > strings_.data.size())
      return std::ranges::copy(cell, out).out;
    copy_overrunning(cell, out);
    return out + cell.size();
  }

 private:
  static constexpr size_t kMostDigits = 20;

  std::span<const int64_t> numbers_;
  std::unique_ptr<Held> held_;
  Strings strings_;
  std::vector<std::pair<size_t, std::string>> escapes_;
  size_t escapes_done_ = 0;
};

py::array_t<uint8_t> format_rows(const std::vector<Cells::Column>& columns,
                                 const std::vector<std::string>& frame, size_t rows,
                                 const py::function& escape) {
  if (frame.size() != columns.size() + 1) throw py::value_error("the frame does not fit");
  std::vector<Cells> cells;
  std::vector<Buffer<uint8_t>> between(frame.size());  // which may be overrun, as strings may not
  size_t size = 0;
  for (const Cells::Column& column : columns) {
    cells.emplace_back(column, rows).escape(escape);
    size += cells.back().most_bytes();
  }
  for (size_t i = 0; i < frame.size(); ++i) {
    std::ranges::copy(frame[i], between[i].extend(frame[i].size()));
    size += rows * frame[i].size();
  }
  Buffer<uint8_t> lines;
  without_gil([&] {
    lines.reserve(size);
    uint8_t* out = lines.data();
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < between.size(); ++i) {
        copy_overrunning({between[i].data(), between[i].size()}, out);
        out += between[i].size();
        if (i < cells.size()) out = cells[i].put(row, out);
      }
    }
    lines.set_end(out);
  });
  return adopt(std::move(lines));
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
