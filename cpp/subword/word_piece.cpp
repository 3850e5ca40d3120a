#include "subword/word_piece.hpp"

namespace lexcount {
namespace {

class WordPieceEncoder final : public SubwordEncoder {
 public:
  explicit WordPieceEncoder(const WordPieceTokenizer& tokenizer)
      : SubwordEncoder(tokenizer), tokenizer_(tokenizer) {}

 private:
  struct Token {
    uint32_t id, size;
  };
  using Walk = Trie::Walk;
  static constexpr size_t kWalks = 256;

  void encode_words(std::span<const char32_t> characters, TokenLists& out) override {
    const auto size = static_cast<uint32_t>(characters.size());
    codes_.resize(size);
    tokens_.resize(size);
    starts_.resize(size + 1);
    uint32_t words = 0;
    for (uint32_t i = 0, after_signal = true; i < size; ++i) {
      const bool is_signal = characters[i] > kLastCharacter;
      codes_[i] = tokenizer_.trie.code_of(characters[i]);
      starts_[words] = i;
      words += after_signal & !is_signal;
      after_signal = is_signal;
    }
    for (size_t done = 0; done < words; done += kWalks) {
      find_tokens(characters.data(), {&starts_[done], std::min(kWalks, words - done)});
    }

    out.tokens.reserve(out.tokens.size() + size);
    uint32_t* written = out.tokens.end();
    for (uint32_t i = 0; i < size; ++i) {
      if (characters[i] <= kLastCharacter) written = write_word(characters.data(), i, written);
      if (characters[i] == kEndOfPiece)
        out.close_at(static_cast<size_t>(written - out.tokens.data()));
    }
    out.tokens.set_end(written);
  }

  // One word's walks wait on each other's cache misses and end at unpredictable moments. So all
  // the words take a step in each round, and their next tokens begin together.
  void find_tokens(const char32_t* characters, std::span<uint32_t> starts) {
    const Trie& trie = tokenizer_.trie;
    const uint32_t* const codes = codes_.data();
    Token* const tokens = tokens_.data();
    for (uint32_t first = Trie::kRoot; !starts.empty(); first = tokenizer_.after_prefix) {
      size_t walking = 0;
      for (const uint32_t start : starts) {
        tokens[start].id = kNoToken;
        if (first == Trie::kNoNode) continue;
        walks_[walking++] = {start, first, trie.slot_for(trie[first].base, codes[start])};
      }
      for (uint32_t size = 1; walking > 0; ++size) {
        size_t going_on = 0;
        for (size_t i = 0; i < walking; ++i) {
          const Walk walk = walks_[i];
          const Trie::Node node = trie[walk.slot];
          const bool found = node.parent == walk.node;
          const uint64_t is_token = -static_cast<uint64_t>(found & (node.id != kNoToken));
          const auto old = load<uint64_t>(&tokens[walk.start]);
          const auto longer = std::bit_cast<uint64_t>(Token{node.id, size});
          tokens[walk.start] = std::bit_cast<Token>(old ^ ((old ^ longer) & is_token));
          const uint32_t code = codes[walk.start + size], next = trie.slot_for(node.base, code);
          const bool goes_on = found & node.may_have_child(code);
          prefetch(&trie[next & -uint32_t{goes_on}]);
          walks_[going_on] = {walk.start, walk.slot, next};
          going_on += goes_on;
        }
        walking = going_on;
      }
      size_t unfinished = 0;
      for (const uint32_t start : starts) {
        const Token token = tokens[start];
        const uint32_t rest = start + (token.id != kNoToken ? token.size : 0);
        starts[unfinished] = rest;
        unfinished += (rest != start) & (characters[rest] <= kLastCharacter);
      }
      starts = starts.first(unfinished);
    }
  }

  // Moves `place` to the end of the word, and returns the end of its tokens.
  uint32_t* write_word(const char32_t* characters, uint32_t& place, uint32_t* const first) const {
    const uint32_t start = place;
    for (uint32_t* written = first; tokens_[place].id != kNoToken;) {
      *written++ = tokens_[place].id;
      place += tokens_[place].size;
      if (place - start > tokenizer_.longest_word) break;
      if (characters[place] > kLastCharacter) return written;
    }
    while (characters[place] <= kLastCharacter) ++place;
    *first = tokenizer_.unknown_id;
    return first + 1;
  }

  const WordPieceTokenizer& tokenizer_;
  Buffer<uint32_t> codes_, starts_;
  Buffer<Token> tokens_;  // by place: the longest token there, if one must start there
  Walk walks_[kWalks];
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
