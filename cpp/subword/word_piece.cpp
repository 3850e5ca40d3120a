#include "subword/word_piece.hpp"

namespace lexcount {
namespace {

class WordPieceEncoder final : public SubwordEncoder {
 public:
  explicit WordPieceEncoder(const WordPieceTokenizer& tokenizer)
      : SubwordEncoder(tokenizer), tokenizer_(tokenizer) {}

 private:
  void encode_words(std::span<const char32_t> characters, TokenLists& out) override {
    out.tokens.reserve(out.tokens.size() + characters.size());
    uint32_t* written = out.tokens.end();
    for (const char32_t *p = characters.data(), *end = p + characters.size(); p < end; ++p) {
      if (*p <= kLastCharacter) written = encode_word(p, written);
      if (*p == kEndOfPiece) out.close_at(static_cast<size_t>(written - out.tokens.data()));
    }
    out.tokens.set_end(written);
  }

  // Moves `word` to its end, and returns the end of its tokens.
  uint32_t* encode_word(const char32_t*& word, uint32_t* const tokens) const {
    const Trie& trie = tokenizer_.trie;
    const char32_t* rest = word;
    uint32_t* written = tokens;
    for (uint32_t node = Trie::kRoot; node != Trie::kNoNode; node = tokenizer_.after_prefix) {
      uint32_t longest = kNoToken;
      for (const char32_t* p = rest; (node = trie.child(node, *p++)) != Trie::kNoNode;) {
        const uint32_t id = trie[node].id;
        rest = id != kNoToken ? p : rest;
        longest = id != kNoToken ? id : longest;
      }
      if (longest == kNoToken || static_cast<size_t>(rest - word) > tokenizer_.longest_word) break;
      *written++ = longest;
      if (*rest > kLastCharacter) return word = rest, written;
    }
    while (*rest <= kLastCharacter) ++rest;
    word = rest;
    *tokens = tokenizer_.unknown_id;
    return tokens + 1;
  }

  const WordPieceTokenizer& tokenizer_;
};

}  // namespace

WordPieceTokenizer::WordPieceTokenizer(std::shared_ptr<const Splitter> words,
                                       ByteView compiled_trie, std::u32string_view prefix,
                                       uint32_t unknown_id, size_t longest_word)
    : SubwordTokenizer(std::move(words)),
      trie(compiled_trie),
      unknown_id(unknown_id),
      longest_word(longest_word) {
  include_id(unknown_id);
  id_limit = std::max(id_limit, trie.id_limit());
  for (const char32_t c : prefix) {
    if (after_prefix != Trie::kNoNode) after_prefix = trie.child(after_prefix, c);
  }
}

std::unique_ptr<Encoder> WordPieceTokenizer::make_encoder(const Kernel&) const {
  return std::make_unique<WordPieceEncoder>(*this);
}

}  // namespace lexcount
