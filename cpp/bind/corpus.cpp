#include "bind/arrays.hpp"
#include "corpus/excerpt.hpp"
#include "corpus/passages.hpp"
#include "corpus/string_index.hpp"
#include "count/codes.hpp"

namespace lexcount {
namespace {

using Ranks = py::array_t<uint32_t, py::array::c_style>;
using Keys = py::array_t<uint64_t, py::array::c_style>;

template <class T, int kFlags>
std::span<T> writable(py::array_t<T, kFlags>& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

// A new array, which `fill` writes without the GIL.
template <class T, class Fill>
py::array_t<T> filled(py::ssize_t size, Fill fill) {
  py::array_t<T> array(size);
  const std::span<T> values = writable(array);
  without_gil([&] { fill(values); });
  return array;
}

// Holds the arrays that the index points into.
struct HeldIndex {
  HeldIndex(const py::buffer& data, Ints bounds)
      : held(data),
        offsets(std::move(bounds)),
        index(without_gil([strings = strings_of(held, offsets)] { return StringIndex(strings); })) {
  }

  Held held;
  Ints offsets;
  StringIndex index;
};

void bind_spool(py::module_& module) {
  py::class_<HeldIndex>(module, "StringIndex")
      .def(py::init<const py::buffer&, Ints>())
      .def(
          "find",
          [](const HeldIndex& self, const py::buffer& data, const Ints& offsets, uint32_t first_row,
             Ranks& rows) {
            const Held held(data);
            const Strings queries = strings_of(held, offsets);
            const auto found = writable(rows);
            without_gil([&] { self.index.find(queries, first_row, found); });
          },
          py::arg(), py::arg(), py::arg(), py::arg().noconvert());
  module.def("choose_slices", [](const py::buffer& data, const Ints& begins, const Ints& ends,
                                 bool continues, uint32_t highest_key) {
    const Held held(data);
    const Strings strings{held.bytes(), span_of(begins), span_of(ends)};
    Slices slices = without_gil([&] { return choose_slices(strings, continues, highest_key); });
    return py::make_tuple(adopt(std::move(slices.text)), adopt(std::move(slices.labels)));
  });
  module.def("copy_ranges", [](const py::buffer& from, const Ints& starts, const Ints& sizes,
                               const py::buffer& to, const Ints& places) {
    const Held source(from), target(to, PyBUF_WRITABLE);
    const std::span bytes(reinterpret_cast<uint8_t*>(target.span().data()), target.span().size());
    const Ranges ranges{span_of(starts), span_of(sizes), span_of(places)};
    without_gil([&] { copy_byte_ranges(source.bytes(), ranges, bytes); });
  });
  module.def(
      "renumber_ranges",
      [](const Ranks& codes, const Ranks& new_codes, const Ints& starts, const Ints& sizes,
         Ranks& to, const Ints& places) {
        const Ranges ranges{span_of(starts), span_of(sizes), span_of(places)};
        const auto target = writable(to);
        without_gil([&] { renumber_ranges(span_of(codes), span_of(new_codes), ranges, target); });
      },
      py::arg(), py::arg(), py::arg(), py::arg(), py::arg().noconvert(), py::arg());
}

}  // namespace

void bind_corpus(py::module_& module) {
  bind_spool(module);
  module.def("hash_spellings", [](const py::buffer& data, const Ints& offsets) {
    const Held held(data);
    const Strings spellings = strings_of(held, offsets);
    return filled<uint32_t>(spellings.size(), [&](auto out) { hash_spellings(spellings, out); });
  });
  module.def("content_keys", [](const Ranks& ranks, const Ints& offsets, const Ranks& hashes) {
    const Passages passages{span_of(ranks), span_of(offsets)};
    return filled<uint64_t>(passages.size(),
                            [&](auto out) { content_keys(passages, span_of(hashes), out); });
  });
  module.def("shuffle_within", [](const Ranks& ranks, const Ints& offsets, const Keys& keys) {
    const Passages passages{span_of(ranks), span_of(offsets)};
    return filled<uint32_t>(ranks.size(),
                            [&](auto out) { shuffle_within(passages, span_of(keys), out); });
  });
  module.def(
      "tally_passages",
      [](const Ranks& ranks, const Ints& offsets, const Ints& positions, Ints& counts,
         Ints& first) {
        const auto all_counts = writable(counts), all_first = writable(first);
        without_gil([&] {
          tally_passages({span_of(ranks), span_of(offsets)}, span_of(positions), all_counts,
                         all_first);
        });
      },
      py::arg(), py::arg(), py::arg(), py::arg().noconvert(), py::arg().noconvert());
}

}  // namespace lexcount
