#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include "bind/arrays.hpp"
#include "bpe/bpe_tokenizer.hpp"
#include "bpe/compile.hpp"
#include "library/piece_cache.hpp"
#include "simd/dispatch.hpp"
#include "split/safe_cut.hpp"
#include "support/errors.hpp"
#include "unicode/characters.hpp"
#include "words/word_form.hpp"
#include "words/word_tokenizer.hpp"

namespace lexcount {
namespace {

SplitRule make_rule(int contractions, bool line_aware, bool slash_after_newline, bool split_case,
                    bool marks_are_letters, bool digits_first, uint8_t max_digits, bool nfc,
                    bool as_llama_cpp) {
  if (contractions < 0 || contractions > 3) throw py::value_error("no such rule for contractions");
  return {.cuts = Cuts::kPretokens,
          .contractions = static_cast<Contractions>(contractions),
          .line_aware = line_aware,
          .slash_after_newline = slash_after_newline,
          .split_case = split_case,
          .marks_are_letters = marks_are_letters,
          .digits_first = digits_first,
          .max_digits = max_digits,
          .nfc = nfc,
          .as_llama_cpp = as_llama_cpp};
}

Literals make_literals(const std::vector<std::pair<std::string, uint32_t>>& added) {
  std::vector<Literal> literals;
  for (const auto& [text, id] : added) literals.push_back({text, id});
  return Literals(std::move(literals));
}

py::tuple compile(const py::buffer& data, const Ints& offsets, const std::optional<Ints>& merges,
                  bool whole_first) {
  const Held held(data);
  const Strings tokens = strings_of(held, offsets);
  const auto pairs = merges ? std::optional(span_of(*merges)) : std::nullopt;
  CanonicalForm canonical;
  const auto image =
      without_gil([&] { return compile_vocabulary(tokens, pairs, whole_first, &canonical); });
  return py::make_tuple(to_bytes(image), to_array(canonical.bytes), to_array(canonical.merges),
                        to_array(canonical.whole));
}

py::str to_text(const uint8_t* begin, const uint8_t* end) {
  return {reinterpret_cast<const char*>(begin), static_cast<size_t>(end - begin)};
}

py::list word_forms(const py::buffer& data, const Ints& offsets, bool keep_case) {
  const Held held(data);
  const Strings strings = strings_of(held, offsets);
  strings.check();
  WordForm form({.keep_case = keep_case});
  Buffer<uint8_t> padded, formed;
  py::list texts;
  for (size_t i = 0; i < strings.size(); ++i) {
    padded.clear();
    formed.clear();
    padded.append(strings[i].data(), strings[i].size());
    try {
      form.append({padded.data(), padded.size()}, formed);
    } catch (const InvalidUtf8& invalid) {
      throw InvalidUtf8(static_cast<size_t>(strings.begins[i]) + invalid.offset);
    }
    texts.append(to_text(formed.begin(), formed.end()));
  }
  return texts;
}

py::tuple tokenise(PieceCache& cache, const py::buffer& data, const Ints& offsets, bool resumes,
                   const py::function& library) {
  using Ids = py::array_t<uint32_t, py::array::c_style>;
  const auto encode = [&](const uint8_t* text, Pieces pieces, TokenLists& out) {
    const py::gil_scoped_acquire acquired;
    py::list texts(pieces.count);
    for (size_t i = 0; i < pieces.count; ++i) {
      texts[i] = to_text(text + pieces.begins[i], text + pieces.ends[i]);
    }
    const auto [ids, lengths] = library(texts).cast<std::pair<Ids, Ints>>();
    size_t end = out.tokens.size();
    out.tokens.append(ids.data(), static_cast<size_t>(ids.size()));
    for (const int64_t length : span_of(lengths)) out.close_at(end += static_cast<size_t>(length));
    if (end != out.tokens.size() || span_of(lengths).size() != pieces.count) {
      throw py::value_error("the lengths do not divide the ids among the texts");
    }
  };
  const Held held(data);
  const Strings strings = strings_of(held, offsets);
  const auto result = without_gil([&] { return cache.tokenise(strings, resumes, encode); });
  return py::make_tuple(
      to_bytes({reinterpret_cast<const uint8_t*>(result.ids.data()), result.ids.bytes()}),
      to_array(result.bounds));
}

int64_t offset_or_minus_one(std::optional<size_t> cut) {
  return cut ? static_cast<int64_t>(*cut) : -1;
}

void bind_library(py::module_& module) {
  py::class_<SafeCuts>(module, "SafeCuts")
      .def(py::init<std::string_view, std::string_view, std::string_view, std::string_view>())
      .def("find", [](const SafeCuts& self, const py::buffer& data, size_t from) {
        return offset_or_minus_one(self.find(Held(data).bytes(), from));
      });

  py::class_<PieceCache>(module, "PieceCache")
      .def(py::init([](const SafeCuts& cuts, bool drops_separators, size_t max_bytes) {
        return std::make_unique<PieceCache>(choose_kernel(""), cuts, drops_separators, max_bytes);
      }))
      .def("tokenise", &tokenise);
}

}  // namespace

void bind_tokenizers(py::module_& module) {
  module.attr("UNICODE_VERSION") = kUnicodeVersion;

  py::enum_<Cuts>(module, "Cuts")
      .value("NONE", Cuts::kNone)
      .value("IDS", Cuts::kIds)
      .value("WORDS", Cuts::kWords)
      .value("WHITESPACE", Cuts::kWhitespace)
      .value("CHARACTERS", Cuts::kCharacters);

  py::class_<SplitRule>(module, "SplitRule").def(py::init(&make_rule));

  py::class_<Tokenizer>(module, "Tokenizer")
      .def("find_cut", [](const Tokenizer& self, const py::buffer& data, size_t from) {
        return offset_or_minus_one(
            find_safe_cut(self.rule, self.literals, Held(data).bytes(), from));
      });

  py::class_<WordTokenizer, Tokenizer>(module, "WordTokenizer")
      .def(py::init<Cuts, bool>())
      .def(py::init([](Cuts cuts, bool keep_case, bool turkic,
                       const std::array<uintptr_t, 4>& icu_functions) {
        return std::make_unique<WordTokenizer>(cuts, keep_case, turkic,
                                               std::bit_cast<Icu>(icu_functions));
      }))
      .def_readwrite("match", &WordTokenizer::match);

  py::class_<BpeTokenizer, Tokenizer>(module, "BpeTokenizer")
      .def(py::init([](const py::buffer& compiled, const SplitRule& rule,
                       const std::vector<std::pair<std::string, uint32_t>>& added) {
        return std::make_unique<BpeTokenizer>(Held(compiled).bytes(), rule, make_literals(added));
      }));

  module.def("compile_vocabulary", &compile);
  module.def("word_forms", &word_forms);
  bind_library(module);
}

}  // namespace lexcount
