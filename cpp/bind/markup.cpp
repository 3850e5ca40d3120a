#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <array>
#include <bit>

#include "bind/arrays.hpp"
#include "markup/html.hpp"
#include "markup/token_lines.hpp"
#include "markup/xml.hpp"

namespace lexcount {
namespace {

template <class Reader>
py::bytes feed(Reader& reader, const py::buffer& part, bool last) {
  const Held held(part);
  const std::string_view text = without_gil([&] { return reader.feed(held.text(), last); });
  return {text.data(), text.size()};
}

std::unique_ptr<XmlText> make_xml_text(XmlText::Entities entities) {
  const auto* expat = static_cast<const Expat*>(PyCapsule_Import("pyexpat.expat_CAPI", 0));
  if (!expat) throw py::error_already_set();
  if (std::string_view(expat->magic) != "pyexpat.expat_CAPI 1.1") {
    throw py::import_error("this Python's pyexpat has an unknown interface");
  }
  return std::make_unique<XmlText>(*expat, std::move(entities));
}

py::tuple scan(const py::buffer& data, LineFormat format, std::vector<size_t> columns, size_t width,
               bool numbered, bool spaced, std::string document_tag) {
  const Held held(data);
  const LineLayout layout{format, std::move(columns), width, numbered, spaced, document_tag};
  TokenLines found = without_gil([&] { return scan_token_lines(held.text(), layout); });
  py::list values;
  for (auto& column : found.columns) {
    values.append(py::make_tuple(adopt(std::move(column.data)), to_array(column.offsets)));
  }
  return py::make_tuple(values, to_array(found.lines), to_array(found.sentences),
                        to_array(found.documents), to_array(found.bad_lines));
}

}  // namespace

void bind_markup(py::module_& module) {
  py::class_<HtmlText>(module, "HtmlText")
      .def(py::init([](const std::array<uintptr_t, 4>& functions) {
        return std::make_unique<HtmlText>(std::bit_cast<Libxml2>(functions));
      }))
      .def("feed", &feed<HtmlText>);

  py::class_<XmlText>(module, "XmlText")
      .def(py::init(&make_xml_text))
      .def("feed", &feed<XmlText>)
      .def_property_readonly("unknown_entities", &XmlText::unknown_entities);

  py::enum_<LineFormat>(module, "LineFormat")
      .value("CONLLU", LineFormat::kConllu)
      .value("VERTICAL", LineFormat::kVertical)
      .value("PROSE", LineFormat::kProse);
  module.def("scan_token_lines", &scan);
}

}  // namespace lexcount
