// A byte-level BPE tokenizer: a split rule and a vocabulary.
#pragma once

#include "bpe/vocabulary.hpp"
#include "count/tokenizer.hpp"

namespace lexcount {

struct BpeTokenizer : Tokenizer {
  BpeTokenizer(ByteView compiled_vocabulary, const SplitRule& split_rule, Literals added_tokens);
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  Vocabulary vocabulary;
};

}  // namespace lexcount
