#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <deque>

#include "bind/arrays.hpp"
#include "sources/csv_rows.hpp"
#include "sources/json_rows.hpp"
#include "sources/selection.hpp"

namespace lexcount {
namespace {

using Flaws = py::array_t<uint8_t, py::array::c_style>;
// As formats.rows.Column.
using GivenColumn =
    std::tuple<py::buffer, Ints, std::optional<Ints>, std::optional<Flaws>, std::vector<Ints>>;
using GivenCondition = std::tuple<size_t, std::string, std::string, bool>;

// An array that shares the memory of `values`, and keeps their owner alive.
template <class T>
py::array_t<T> view(const std::vector<T>& values, const py::handle& owner) {
  return py::array_t<T>(values.size(), values.data(), owner);
}

py::array_t<uint8_t> view(const std::string& text, const py::handle& owner) {
  return py::array_t<uint8_t>(text.size(), reinterpret_cast<const uint8_t*>(text.data()), owner);
}

template <class Owner>
auto viewer(std::vector<int64_t> Owner::* member) {
  return [member](const py::object& self) { return view(self.cast<const Owner&>().*member, self); };
}

Selected select_columns(size_t n_rows, size_t n_fields, const std::vector<GivenColumn>& columns,
                        const std::vector<GivenCondition>& where, std::vector<size_t> by,
                        std::optional<size_t> id, const Ints& excluded, const py::buffer& out) {
  Selection selection{n_rows, n_fields, {}, {}, {}, std::move(by), id, span_of(excluded)};
  std::deque<Held> held;
  size_t counted_bytes = 0;
  for (const auto& [data, offsets, rows, flaws, scopes] : columns) {
    Column& column = selection.columns.emplace_back();
    column.data = held.emplace_back(data).text();
    column.offsets = span_of(offsets);
    if (rows) column.rows = span_of(*rows);
    if (flaws) column.flaws = span_of(*flaws);
    for (const Ints& ranges : scopes) column.scopes.push_back(span_of(ranges));
    if (held.size() <= n_fields) counted_bytes += column.data.size();
  }
  for (const auto& [column, relation, value, quoted] : where) {
    selection.where.push_back(column);
    selection.conditions.emplace_back(relation, value, quoted);
  }
  const Held to(out, PyBUF_WRITABLE);
  require_room(to, counted_bytes);
  return without_gil([&] { return selection.check(), select_rows(selection, to.span().data()); });
}

std::optional<bool> test_condition(std::string_view relation, std::string value, bool quoted,
                                   std::string_view found) {
  const Condition condition(relation, std::move(value), quoted);
  const Condition::Verdict verdict = condition.test(found);
  if (verdict == Condition::Verdict::kIncomparable) return std::nullopt;
  return (verdict == Condition::Verdict::kHolds) != condition.negated();
}

void bind_selection(py::module_& module) {
  py::class_<Selected>(module, "Selected")
      .def_readonly("in_place", &Selected::in_place)
      .def_property_readonly("offsets", viewer(&Selected::offsets))
      .def_property_readonly("documents", viewer(&Selected::documents))
      .def_property_readonly("rows", viewer(&Selected::rows))
      .def_property_readonly("groups", viewer(&Selected::groups))
      .def_property_readonly("labels",
                             [](const Selected& self) {
                               py::list labels;
                               for (const auto& label : self.labels)
                                 labels.append(py::bytes(label));
                               return labels;
                             })
      .def_property_readonly("ids",
                             [](const py::object& self) {
                               const ColumnBuilder& ids = self.cast<const Selected&>().ids;
                               return py::make_tuple(view(ids.data, self), view(ids.offsets, self));
                             })
      .def_readonly("without_text", &Selected::without_text)
      .def_readonly("left_out", &Selected::left_out)
      .def_readonly("bad_rows", &Selected::bad_rows)
      .def_property_readonly("first_bad", [](const Selected& self) -> py::object {
        if (!self.first_bad) return py::none();
        const auto& [row, column, flaw, value, condition] = *self.first_bad;
        return py::make_tuple(row, column, static_cast<int>(flaw), py::bytes(value), condition);
      });
  module.def("select_rows", select_columns);
  module.def("test_condition", test_condition);
}

void bind_parsed_rows(py::module_& module) {
  module.attr("ROW_SLACK") = kRowSlack;
  const auto columns = [](const py::object& self) {
    py::list all;
    for (const ColumnBuilder& column : self.cast<const ParsedRows&>().columns) {
      py::list scopes;
      for (const auto& ranges : column.scopes) scopes.append(view(ranges, self));
      const py::object rows = column.one_a_row ? py::object(py::none()) : view(column.rows, self);
      all.append(py::make_tuple(view(column.data, self), view(column.offsets, self), rows,
                                view(column.flaws, self), scopes));
    }
    return all;
  };
  const auto seen = [](const ParsedRows& self) {
    py::list all;
    for (const ColumnBuilder& column : self.columns) all.append(column.seen);
    return all;
  };
  py::class_<ParsedRows>(module, "ParsedRows")
      .def_property_readonly("columns", columns)
      .def_property_readonly("seen", seen)
      .def_property_readonly("starts", viewer(&ParsedRows::starts))
      .def_property_readonly("bad", viewer(&ParsedRows::bad))
      .def_readonly("problem", &ParsedRows::problem)
      .def_readonly("repaired", &ParsedRows::repaired);
}

JsonRows read_json(const py::buffer& data, JsonLayout layout, bool last,
                   std::vector<std::string> paths, size_t n_fields, bool bare_strings, bool lenient,
                   std::optional<size_t> max_rows, const py::buffer& out) {
  if (paths.empty() || n_fields > paths.size()) throw py::value_error("too few paths");
  const Held from(data), to(out, PyBUF_WRITABLE);
  require_room(to, from.span().size() + kRowSlack);
  const JsonQuery query{std::move(paths), n_fields, bare_strings, lenient,
                        max_rows.value_or(SIZE_MAX)};
  return without_gil(
      [&] { return read_json_rows(from.text(), layout, last, query, to.span().data()); });
}

void bind_json(py::module_& module) {
  py::enum_<JsonLayout>(module, "JsonLayout")
      .value("LINES", JsonLayout::kLines)
      .value("SEQUENCE", JsonLayout::kSequence)
      .value("BEFORE_ARRAY", JsonLayout::kBeforeArray)
      .value("IN_ARRAY", JsonLayout::kInArray)
      .value("BEFORE_OBJECT", JsonLayout::kBeforeObject)
      .value("IN_OBJECT", JsonLayout::kInObject)
      .value("CLOSED", JsonLayout::kClosed);
  py::class_<JsonRows, ParsedRows>(module, "JsonRows")
      .def_readonly("parts_without_text", &JsonRows::parts_without_text)
      .def_readonly("member_names", &JsonRows::member_names)
      .def_readonly("consumed", &JsonRows::consumed)
      .def_readonly("layout", &JsonRows::layout)
      .def_readonly("stopped", &JsonRows::stopped);
  module.def("read_json_rows", read_json);
  py::class_<JsonSkipper>(module, "JsonSkipper")
      .def(py::init<int64_t>())
      .def("skip",
           [](JsonSkipper& self, const py::buffer& part) -> int64_t {
             const Held held(part);
             return without_gil([&] { return self.skip(held.text()); });
           })
      .def_property_readonly("commas", &JsonSkipper::commas)
      .def_property_readonly("too_deep", &JsonSkipper::too_deep);
}

using GivenDialect = std::tuple<char, bool, bool, bool>;

CsvDialect dialect_of(const GivenDialect& given) {
  const auto [delimiter, quoted, spaced, escaped] = given;
  return {delimiter, quoted, spaced, escaped};
}

void bind_csv(py::module_& module) {
  module.def("scan_csv", [](const py::buffer& data, const GivenDialect& dialect) {
    const Held held(data);
    const CsvScan s = without_gil([&] { return scan_csv(held.text(), dialect_of(dialect)); });
    return std::tuple<int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t>(
        s.first_end, s.whole, s.quoted, s.misquoted, s.unclosed, s.spanning, s.spanning_end);
  });
  module.def("read_csv_rows", [](const py::buffer& data, const GivenDialect& dialect, size_t width,
                                 const std::vector<size_t>& wanted, const py::buffer& out) {
    if (wanted.empty()) throw py::value_error("no cell is wanted");
    const Held from(data), to(out, PyBUF_WRITABLE);
    require_room(to, from.span().size() + kRowSlack);
    return without_gil([&] {
      return read_csv_rows(from.text(), dialect_of(dialect), width, wanted, to.span().data());
    });
  });
}

}  // namespace

void bind_rows(py::module_& module) {
  bind_selection(module);
  bind_parsed_rows(module);
  bind_json(module);
  bind_csv(module);
}

}  // namespace lexcount
