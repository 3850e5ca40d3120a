#include "subword/character_bpe.hpp"

#include "bpe/merge_pairs.hpp"

namespace lexcount {
namespace {

// Characters that have no code never merge, so they part a word into segments.
class CharacterBpeEncoder final : public SubwordEncoder {
 public:
  CharacterBpeEncoder(const CharacterBpeTokenizer& tokenizer, const Kernel& kernel)
      : SubwordEncoder(tokenizer), tokenizer_(tokenizer), merger_(kernel, tokenizer.vocabulary) {}

 private:
  // Steps are ids, or one of these.
  static constexpr uint32_t kSegment = kNoToken - 1, kClose = kNoToken;

  void encode_words(std::span<const char32_t> characters, TokenLists& out) override {
    recode(characters);
    merged_.clear();
    merger_.merge(text_.data(), segments_, merged_);
    uint32_t segment = 0;
    for (const uint32_t step : steps_) {
      if (step == kSegment) {
        out.append(merged_[++segment]);
      } else {
        step == kClose ? out.close() : out.tokens.push_back(step);
      }
    }
  }

  void recode(std::span<const char32_t> characters) {
    text_.reserve(4 * characters.size());
    segments_.clear();
    steps_.clear();
    const Fallback& fallback = tokenizer_.fallback;
    uint8_t* const text = text_.data();
    size_t begin = 0, end = 0;
    const char32_t* after_unknown = nullptr;
    for (const char32_t& c : characters) {
      const CharacterBpeTokenizer::Code code = tokenizer_.codes[c];
      std::memcpy(text + end, &code.bytes, 4);
      end += code.size;
      if (code.size > 0) continue;
      if (end > begin) {
        segments_.add(std::exchange(begin, end), end);
        steps_.push_back(kSegment);
      }
      if (c == kEndOfPiece) {
        steps_.push_back(kClose);
      } else if (code.bytes > 0) {
        steps_.push_back(code.bytes - 1);
      } else if (c > kLastCharacter) {
        if (c != kEndOfWord) steps_.push_back(c - kFirstAdded);
      } else if (!fallback.byte_ids.empty()) {
        fallback.spell(c, [&](uint32_t id) { steps_.push_back(id); });
      } else if (std::exchange(after_unknown, &c + 1) != &c || !tokenizer_.fuses_unknown) {
        steps_.push_back(fallback.unknown_id);
      }
    }
  }

  const CharacterBpeTokenizer& tokenizer_;
  PairMerger merger_;
  Buffer<uint8_t> text_;
  PieceList segments_;
  Buffer<uint32_t> steps_;
  TokenLists merged_;
};

}  // namespace

CharacterBpeTokenizer::CharacterBpeTokenizer(std::shared_ptr<const Splitter> words,
                                             ByteView compiled_vocabulary,
                                             std::span<const Letter> letters, Fallback lacking,
                                             bool fuses)
    : SubwordTokenizer(std::move(words)),
      vocabulary(compiled_vocabulary),
      fallback(std::move(lacking)),
      fuses_unknown(fuses) {
  fallback.include_in(*this);
  id_limit = std::max(id_limit, vocabulary.id_limit());
  for (const auto [character, size, value] : letters) {
    bool valid = character <= kLastCharacter && size <= 4;
    for (uint32_t i = 0; valid && i < size; ++i) {
      valid = vocabulary.id_of(value >> 8 * i & 0xFF) != kNoToken;
    }
    if (!valid) throw BadInput("the compiled vocabulary is damaged");
    if (size == 0) include_id(value);
    codes.at(character) = {size, size ? value : value + 1};
  }
}

std::unique_ptr<Encoder> CharacterBpeTokenizer::make_encoder(const Kernel& kernel) const {
  return std::make_unique<CharacterBpeEncoder>(*this, kernel);
}

}  // namespace lexcount
