#include "bind/arrays.hpp"
#include "corpus/passages.hpp"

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

}  // namespace

void bind_corpus(py::module_& module) {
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
