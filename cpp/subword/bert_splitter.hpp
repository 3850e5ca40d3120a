// BERT's normaliser and pre-tokenizer.
#pragma once

#include <string>
#include <vector>

#include "subword/splitter.hpp"

namespace lexcount {

struct BertOptions {
  bool cleans, isolates_han, strips_accents, lowers;
};

class BertSplitter final : public Splitter {
 public:
  explicit BertSplitter(BertOptions options);
  void split(const uint8_t* text, Pieces pieces, Characters& out) const override;

 private:
  // What a character gives, whatever its neighbours: up to three values, or else too much to say.
  struct Outcome {
    char32_t values[3];
    uint32_t size;
  };
  static constexpr uint32_t kNeedsContext = 4;

  bool append_by_table(ByteView piece, Characters& out) const;
  std::u32string normalised(std::u32string_view text) const;
  void append_words(std::u32string_view normal, Characters& out) const;

  BertOptions options_;
  std::vector<Outcome> outcomes_;  // by character, for those of up to three bytes
};

}  // namespace lexcount
