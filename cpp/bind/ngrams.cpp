#include <pybind11/stl.h>

#include <array>

#include "bind/arrays.hpp"
#include "ngrams/tally.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

using Ranks = py::array_t<uint32_t, py::array::c_style>;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

// These hold the arrays that the engine's objects point into.
struct HeldChunk {
  HeldChunk(Ranks ranks, size_t n, uint64_t n_types, std::array<Ints, 5> runs, unsigned hash_bits,
            size_t rounds)
      : tokens(std::move(ranks)),
        columns(std::move(runs)),
        chunk(span_of(tokens), n, n_types,
              {span_of(columns[0]), span_of(columns[1]), span_of(columns[2]), span_of(columns[3]),
               span_of(columns[4])},
              hash_bits, rounds) {}

  Ranks tokens;
  std::array<Ints, 5> columns;
  NgramChunk chunk;
};

struct HeldSpeller {
  HeldSpeller(const py::buffer& data, Ints bounds, std::string separator)
      : held(data), offsets(std::move(bounds)), speller{strings_of(held, offsets), separator} {
    speller.types.check();
  }

  Held held;
  Ints offsets;
  NgramSpeller speller;
};

std::span<uint32_t> writable(Ranks& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

// As Python's backslashreplace would decode them, without an object for each.
py::tuple escape_invalid(const py::buffer& data, const Ints& bounds) {
  const Held held(data);
  const Strings strings = strings_of(held, bounds);
  Buffer<uint8_t> text(0);
  Buffer<int64_t> offsets(1);
  without_gil([&] {
    strings.check();
    for (size_t i = 0; i < strings.size(); ++i) {
      for (ByteView rest = strings[i]; !rest.empty();) {
        const size_t valid = valid_prefix(rest);
        text.append(rest.data(), valid);
        if (valid == rest.size()) break;
        const char* digits = "0123456789abcdef";
        for (const char c : {'\\', 'x', digits[rest[valid] >> 4], digits[rest[valid] & 15]})
          text.push_back(static_cast<uint8_t>(c));
        rest = rest.subspan(valid + 1);
      }
      offsets.push_back(static_cast<int64_t>(text.size()));
    }
  });
  return py::make_tuple(adopt(std::move(text)), adopt(std::move(offsets)));
}

}  // namespace

void bind_ngrams(py::module_& module) {
  module.def("escape_invalid", &escape_invalid);
  py::class_<HeldSpeller>(module, "NgramSpeller")
      .def(py::init<const py::buffer&, Ints, std::string>())
      .def("spell", [](const HeldSpeller& self, const Ranks& tokens, size_t n) {
        Buffer<uint8_t> text(0);
        Buffer<int64_t> ends(0);
        without_gil([&] { self.speller.append_all(span_of(tokens), n, text, ends); });
        return py::make_tuple(adopt(std::move(text)), adopt(std::move(ends)));
      });

  py::class_<HeldChunk>(module, "NgramChunk")
      .def(py::init<Ranks, size_t, uint64_t, std::array<Ints, 5>, unsigned, size_t>())
      .def("blocks", [](const HeldChunk& self) { return self.chunk.blocks(); })
      .def("bins", [](const HeldChunk& self) { return self.chunk.bins(); })
      .def(
          "sort_blocks",
          [](HeldChunk& self, size_t round, size_t first, size_t last) {
            for (; first < last; ++first) self.chunk.sort_block(first, round);
          },
          ReleaseGil())
      .def(
          "number",
          [](const HeldChunk& self, const HeldSpeller& speller, Ranks& firsts, size_t start,
             size_t stop, uint64_t next_code) {
            const auto codes = writable(firsts);
            NumberedNgrams found = without_gil([&] {
              return number_ngrams(self.chunk, speller.speller, codes, start, stop, next_code);
            });
            return py::make_tuple(adopt(std::move(found.codes)),
                                  adopt(std::move(found.new_spellings)),
                                  adopt(std::move(found.new_sizes)));
          },
          py::arg(), py::arg().noconvert(), py::arg(), py::arg(), py::arg());

  py::class_<NgramTally>(module, "NgramTally")
      .def(py::init([](Merger& merger, uint64_t min_count, std::optional<uint64_t> top) {
             const Pruning pruning(min_count, top.value_or(Pruning::kAll));
             return std::make_unique<NgramTally>(merger, pruning);
           }),
           py::keep_alive<1, 2>())
      .def(
          "count",
          [](NgramTally& self, const HeldChunk& held, size_t first, size_t last, Ranks& firsts) {
            const auto found = writable(firsts);
            without_gil([&] {
              for (; first < last; ++first) self.count(held.chunk, first, found);
            });
          },
          py::arg(), py::arg(), py::arg(), py::arg().noconvert())
      .def("take_document_types",
           [](NgramTally& self) { return adopt(self.take_document_types()); })
      .def("flush", &NgramTally::flush, ReleaseGil())
      .def("left_out", [](const NgramTally& self) {
        std::vector<int64_t> triples;
        self.pruning().report(triples);
        return to_array(triples);
      });
}

}  // namespace lexcount
