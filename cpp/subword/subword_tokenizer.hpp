// What WordPiece, Unigram and BPE over characters have in common.
#pragma once

#include <memory>
#include <vector>

#include "bpe/pair_table.hpp"
#include "count/tokenizer.hpp"
#include "subword/splitter.hpp"

namespace lexcount {

// A splitter, and a model that turns its words into tokens.
struct SubwordTokenizer : Tokenizer {
  explicit SubwordTokenizer(std::shared_ptr<const Splitter> words) : splitter(std::move(words)) {
    rule = splitter->rule;
    id_limit = splitter->id_limit;
  }

  // Throws BadInput for an id that is past any vocabulary's.
  void include_id(uint32_t id) {
    if (id >= kNoSymbol) throw BadInput("a token's id is past 2 million");
    id_limit = std::max(id_limit, id + 1);
  }

  std::shared_ptr<const Splitter> splitter;
  uint32_t id_limit;
};

class SubwordEncoder : public Encoder {
 public:
  explicit SubwordEncoder(const SubwordTokenizer& tokenizer) : tokenizer_(tokenizer) {}

  void encode(const uint8_t* text, Pieces pieces, TokenLists& out) final {
    characters_.clear();
    tokenizer_.splitter->split(text, pieces, characters_);
    encode_words(characters_, out);
  }

  uint32_t token_limit() const final { return tokenizer_.id_limit; }
  size_t bytes() const override { return 0; }
  void forget() override {}

 private:
  // Closes a list at each kEndOfPiece, of which one comes last.
  virtual void encode_words(std::span<const char32_t> characters, TokenLists& out) = 0;

  const SubwordTokenizer& tokenizer_;
  Characters characters_;
};

// What stands for characters that a vocabulary lacks: their bytes, if it has tokens for those.
struct Fallback {
  uint32_t unknown_id;
  std::vector<uint32_t> byte_ids;  // 256, or none

  void include_in(SubwordTokenizer& tokenizer) const {
    if (!byte_ids.empty() && byte_ids.size() != 256) throw BadInput("some bytes have no token");
    tokenizer.include_id(unknown_id);
    for (const uint32_t id : byte_ids) tokenizer.include_id(id);
  }

  // Calls `put(id)` for each byte. The vocabulary has ▁, so a space never gets here.
  template <class Put>
  void spell(char32_t c, Put put) const {
    uint8_t bytes[4];
    for (const uint8_t byte : ByteView(bytes, put_char(c, bytes))) put(byte_ids[byte]);
  }
};

}  // namespace lexcount
