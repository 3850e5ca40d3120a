// Tokenizers whose types are strings of the text itself.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "count/tokenizer.hpp"
#include "unicode/normaliser.hpp"
#include "words/dictionary_breaks.hpp"

namespace lexcount {

// Words, runs between white space, or characters, of normalised text. With Cuts::kNone or
// Cuts::kIds, each piece is a token as it stands. Without `icu`, no dictionary splits a word.
struct WordTokenizer : Tokenizer {
  WordTokenizer(Cuts cuts, bool keep_case, bool turkic = false,
                std::optional<Icu> icu = std::nullopt)
      : form{keep_case, cuts == Cuts::kWords, turkic}, icu(icu) {
    rule.cuts = cuts;
    rule.lower_ascii = !keep_case && !turkic && cuts != Cuts::kNone && cuts != Cuts::kIds;
  }
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  FormOptions form;
  std::optional<Icu> icu;
  // With Cuts::kWhitespace, finds the tokens in runs. It takes runs that each end in a newline, and
  // returns their tokens and those newlines, each followed by a space.
  std::function<std::string(const std::string&)> match;
};

}  // namespace lexcount
