// Tokenizers whose types are strings of the text itself.
#pragma once

#include "count/tokenizer.hpp"

namespace lexcount {

// Words, runs between white space, or characters, of normalised text. With Cuts::kNone or
// Cuts::kIds, each piece is a token as it stands.
struct WordTokenizer : Tokenizer {
  WordTokenizer(Cuts cuts, bool keep_case) : keep_case(keep_case) { rule.cuts = cuts; }
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  bool keep_case;
};

}  // namespace lexcount
