#include <pybind11/stl.h>

#include "bind/arrays.hpp"
#include "bpe/bpe_tokenizer.hpp"
#include "bpe/compile.hpp"
#include "split/safe_cut.hpp"
#include "unicode/characters.hpp"
#include "words/word_tokenizer.hpp"

namespace lexcount {
namespace {

SplitRule make_rule(int contractions, bool line_aware, bool slash_after_newline, bool split_case,
                    bool marks_are_letters, bool digits_first, uint8_t max_digits, bool nfc) {
  if (contractions < 0 || contractions > 3) throw py::value_error("no such rule for contractions");
  return {Cuts::kPretokens,
          static_cast<Contractions>(contractions),
          line_aware,
          slash_after_newline,
          split_case,
          marks_are_letters,
          digits_first,
          max_digits,
          nfc};
}

Literals make_literals(const std::vector<std::pair<std::string, uint32_t>>& added) {
  std::vector<Literal> literals;
  for (const auto& [text, id] : added) literals.push_back({text, id});
  return Literals(std::move(literals));
}

py::bytes compile(const py::buffer& data, const Ints& offsets, const std::optional<Ints>& merges,
                  bool whole_first) {
  const Held held(data);
  const Strings tokens = strings_of(held, offsets);
  const auto pairs = merges ? std::optional(span_of(*merges)) : std::nullopt;
  return to_bytes(without_gil([&] { return compile_vocabulary(tokens, pairs, whole_first); }));
}

}  // namespace

void bind_tokenizers(py::module_& module) {
  module.attr("UNICODE_VERSION") = kUnicodeVersion;

  py::enum_<Cuts>(module, "Cuts")
      .value("NONE", Cuts::kNone)
      .value("IDS", Cuts::kIds)
      .value("WORDS", Cuts::kWords)
      .value("WHITESPACE", Cuts::kWhitespace)
      .value("CHARACTERS", Cuts::kCharacters)
      .value("SPACES", Cuts::kSpaces);

  py::class_<SplitRule>(module, "SplitRule").def(py::init(&make_rule));

  py::class_<Tokenizer>(module, "Tokenizer")
      .def("find_cut", [](const Tokenizer& self, const py::buffer& data, size_t from) -> int64_t {
        const auto cut = find_safe_cut(self.rule, self.literals, Held(data).bytes(), from);
        return cut ? static_cast<int64_t>(*cut) : -1;
      });

  py::class_<WordTokenizer, Tokenizer>(module, "WordTokenizer")
      .def(py::init<Cuts, bool>())
      .def(py::init([](Cuts cuts, bool keep_case, const std::array<uintptr_t, 4>& icu_functions) {
        return std::make_unique<WordTokenizer>(cuts, keep_case, std::bit_cast<Icu>(icu_functions));
      }));

  py::class_<BpeTokenizer, Tokenizer>(module, "BpeTokenizer")
      .def(py::init([](const py::buffer& compiled, const SplitRule& rule,
                       const std::vector<std::pair<std::string, uint32_t>>& added) {
        return std::make_unique<BpeTokenizer>(Held(compiled).bytes(), rule, make_literals(added));
      }));

  module.def("compile_vocabulary", &compile);
}

}  // namespace lexcount
