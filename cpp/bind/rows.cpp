#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <deque>

#include "bind/arrays.hpp"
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

void require_room(const Held& out, size_t size) {
  if (out.span().size() < size) throw py::value_error("the output buffer is too small");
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

}  // namespace

void bind_rows(py::module_& module) { bind_selection(module); }

}  // namespace lexcount
