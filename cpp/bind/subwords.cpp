#include <pybind11/stl.h>

#include "bind/arrays.hpp"
#include "subword/bert_splitter.hpp"
#include "subword/character_bpe.hpp"
#include "subword/unigram.hpp"
#include "subword/word_piece.hpp"

namespace lexcount {
namespace {

using Ids = std::vector<uint32_t>;

// A copy, since a table read from the cache need not be aligned.
template <class T>
std::vector<T> values_in(const py::buffer& buffer) {
  const Held held(buffer);
  std::vector<T> values(held.bytes().size() / sizeof(T));
  std::copy_n(held.bytes().data(), values.size() * sizeof(T),
              reinterpret_cast<uint8_t*>(values.data()));
  return values;
}

std::shared_ptr<SpaceMarker> make_marker(bool as_sentencepiece, uint8_t prefix, bool drops,
                                         bool trims, bool collapses, bool splits, bool finds_added,
                                         bool cuts_within_words, const py::buffer& character_map,
                                         const std::vector<std::pair<std::string, uint32_t>>& added,
                                         const py::buffer& neighbours) {
  std::vector<Literal> literals;
  for (const auto& [text, id] : added) literals.push_back({text, id});
  const MarkerOptions options{as_sentencepiece, Prefix{prefix}, drops,       trims,
                              collapses,        splits,         finds_added, cuts_within_words};
  return std::make_shared<SpaceMarker>(options, Held(character_map).bytes(), literals,
                                       values_in<char32_t>(neighbours));
}

py::tuple encode_with_running_sum(const UnigramTokenizer& self, const py::buffer& data,
                                  const Ints& offsets, std::optional<float> sum) {
  const Held held(data);
  const Strings texts = strings_of(held, offsets);
  Buffer<uint32_t> ids;
  const auto bounds = without_gil([&] { return self.encode_with_running_sum(texts, sum, ids); });
  return py::make_tuple(adopt(std::move(ids)), to_array(bounds), sum);
}

}  // namespace

void bind_subwords(py::module_& module) {
  py::class_<Splitter, std::shared_ptr<Splitter>>(module, "Splitter");
  py::class_<BertSplitter, Splitter, std::shared_ptr<BertSplitter>>(module, "BertSplitter")
      .def(py::init([](bool cleans, bool isolates_han, bool strips_accents, bool lowers) {
        return std::make_shared<BertSplitter>(
            BertOptions{cleans, isolates_han, strips_accents, lowers});
      }));
  py::class_<SpaceMarker, Splitter, std::shared_ptr<SpaceMarker>>(module, "SpaceMarker")
      .def(py::init(&make_marker));

  module.def("compile_trie", [](const py::buffer& data, const Ints& offsets) {
    const Held held(data);
    const Strings tokens = strings_of(held, offsets);
    return to_bytes(without_gil([&] { return Trie::compile(tokens); }));
  });

  py::class_<WordPieceTokenizer, Tokenizer>(module, "WordPieceTokenizer")
      .def(py::init([](std::shared_ptr<BertSplitter> words, const py::buffer& trie,
                       const std::u32string& prefix, uint32_t unknown_id, size_t longest_word) {
        return std::make_unique<WordPieceTokenizer>(words, Held(trie).bytes(), prefix, unknown_id,
                                                    longest_word);
      }));

  py::class_<UnigramTokenizer, Tokenizer>(module, "UnigramTokenizer")
      .def(py::init([](std::shared_ptr<SpaceMarker> words, const py::buffer& trie,
                       const py::buffer& scores, uint32_t unknown_id, const Ids& byte_ids) {
        return std::make_unique<UnigramTokenizer>(
            words, Held(trie).bytes(), values_in<double>(scores), Fallback{unknown_id, byte_ids});
      }))
      .def("encode_with_running_sum", &encode_with_running_sum);

  py::class_<CharacterBpeTokenizer, Tokenizer>(module, "CharacterBpeTokenizer")
      .def(py::init([](std::shared_ptr<SpaceMarker> words, const py::buffer& compiled,
                       const py::buffer& letters, uint32_t unknown_id, const Ids& byte_ids,
                       bool fuses_unknown) {
        return std::make_unique<CharacterBpeTokenizer>(
            words, Held(compiled).bytes(), values_in<CharacterBpeTokenizer::Letter>(letters),
            Fallback{unknown_id, byte_ids}, fuses_unknown);
      }));
}

}  // namespace lexcount
