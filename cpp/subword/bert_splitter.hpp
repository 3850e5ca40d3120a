// BERT's normaliser and pre-tokenizer.
#pragma once

#include <string>

#include "subword/outcomes.hpp"

namespace lexcount {

struct BertOptions {
  bool cleans, isolates_han, strips_accents, lowers;
};

class BertSplitter final : public Splitter {
 public:
  explicit BertSplitter(BertOptions options);
  void split(const uint8_t* text, Pieces pieces, Characters& out) const override;

 private:
  std::u32string normalised(std::u32string_view text) const;
  void append_words(std::u32string_view normal, Characters& out) const;

  BertOptions options_;
  Outcomes outcomes_;
};

}  // namespace lexcount
