// BPE that starts from characters, as SentencePiece's does.
#pragma once

#include "bpe/vocabulary.hpp"
#include "subword/subword_tokenizer.hpp"

namespace lexcount {

// It runs on the merger of bytes. Each character that some merge takes in has a code of one to four
// bytes, the commonest of one, and the vocabulary is compiled from its tokens in that code.
struct CharacterBpeTokenizer : SubwordTokenizer {
  // A character with a code, or with none and the id of its token.
  struct Letter {
    uint32_t character, code_bytes, code_or_id;
  };

  // With `fuses_unknown`, a run of characters that it lacks is one unknown token.
  CharacterBpeTokenizer(std::shared_ptr<const Splitter> words, ByteView compiled_vocabulary,
                        std::span<const Letter> letters, Fallback fallback, bool fuses_unknown);
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  struct Code {
    uint32_t size, bytes;  // without a size, one more than the id, or zero
  };
  Vocabulary vocabulary;
  CharacterTable<Code> codes;
  Fallback fallback;
  bool fuses_unknown;
};

}  // namespace lexcount
