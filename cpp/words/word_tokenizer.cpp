#include "words/word_tokenizer.hpp"

#include "unicode/characters.hpp"
#include "unicode/normaliser.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

using Cursor = const uint8_t*;

bool joins_word(char32_t c) { return c == '\'' || c == 0x200C || c == 0x200D; }

// As str.split has it, which counts four separators of ASCII as white space.
bool is_white(char32_t c) { return is_in(kWhiteSpace, c) || c - 0x1C < 4; }

// Each of these reports the tokens of normalised text to `found(begin, end)`.
template <class Found>
void find_words(Cursor p, Cursor end, Found found) {
  Cursor begin = nullptr, last = nullptr;
  while (p < end) {
    const Cursor at = p;
    const char32_t c = next_char(p);
    if (is_in(kWordCharacters, c)) {
      if (!begin) begin = at;
      last = p;
    } else if (begin && !(at == last && joins_word(c))) {
      found(begin, last);
      begin = nullptr;
    }
  }
  if (begin) found(begin, last);
}

template <class Found>
void find_solid_runs(Cursor p, Cursor end, Found found) {
  Cursor begin = p;
  while (p < end) {
    const Cursor at = p;
    if (!is_white(next_char(p))) continue;
    if (at > begin) found(begin, at);
    begin = p;
  }
  if (end > begin) found(begin, end);
}

template <class Found>
void find_characters(Cursor p, Cursor end, Found found) {
  while (p < end) {
    const Cursor at = p;
    next_char(p);
    found(at, p);
  }
}

// Sixteen bytes at a time, with no branch on the text. Both sides may be overrun.
void append_ascii(ByteView text, bool keep_case, Buffer<uint8_t>& out) {
  uint8_t* to = out.extend(text.size());
  const uint8_t difference = keep_case ? 0 : 'a' - 'A';
  for (size_t done = 0; done < text.size(); done += 16) {
    uint8_t bytes[16];
    std::memcpy(bytes, text.data() + done, 16);
    for (uint8_t& byte : bytes) byte += static_cast<uint8_t>(byte - 'A') < 26 ? difference : 0;
    std::memcpy(to + done, bytes, 16);
  }
}

class WordEncoder final : public Encoder {
 public:
  WordEncoder(const WordTokenizer& tokenizer, const Kernel& kernel)
      : cuts_(tokenizer.rule.cuts), keep_case_(tokenizer.keep_case), dictionary_(kernel) {}

  void encode(const uint8_t* text, Pieces pieces, TokenLists& out) override {
    const bool as_they_stand = cuts_ == Cuts::kNone || cuts_ == Cuts::kIds;
    text_.clear();
    words_.clear();
    for (size_t i = 0; i < pieces.count; ++i) {
      if (as_they_stand) {
        words_.add(pieces.begins[i], pieces.ends[i]);
      } else {
        split({text + pieces.begins[i], text + pieces.ends[i]});
      }
      out.close_at(out.tokens.size() + words_.size());
    }
    dictionary_.intern(as_they_stand ? text : text_.data(), words_,
                       out.tokens.extend(words_.size()));
  }

  const KeyTable* dictionary() const override { return &dictionary_; }
  uint32_t token_limit() const override { return dictionary_.limit(); }
  size_t bytes() const override { return dictionary_.bytes(); }
  void forget() override { dictionary_.clear(); }

 private:
  void split(ByteView piece) {
    const size_t start = text_.size();
    if (is_ascii(piece)) {
      append_ascii(piece, keep_case_, text_);
    } else {
      normaliser_.append_word_form(piece, keep_case_, text_);
    }
    const auto found = [&](Cursor begin, Cursor end) {
      words_.add(static_cast<size_t>(begin - text_.data()),
                 static_cast<size_t>(end - text_.data()));
    };
    const Cursor begin = text_.data() + start, end = text_.end();
    if (cuts_ == Cuts::kWords) return find_words(begin, end, found);
    if (cuts_ == Cuts::kWhitespace) return find_solid_runs(begin, end, found);
    find_characters(begin, end, found);
  }

  Cuts cuts_;
  bool keep_case_;
  KeyTable dictionary_;
  Normaliser normaliser_;
  Buffer<uint8_t> text_;
  PieceList words_;
};

}  // namespace

std::unique_ptr<Encoder> WordTokenizer::make_encoder(const Kernel& kernel) const {
  return std::make_unique<WordEncoder>(*this, kernel);
}

}  // namespace lexcount
