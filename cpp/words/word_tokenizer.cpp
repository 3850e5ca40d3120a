#include "words/word_tokenizer.hpp"

#include <stdexcept>

#include "words/finders.hpp"
#include "words/word_form.hpp"

namespace lexcount {
namespace {

using Cursor = const uint8_t*;

// Whether a piece is up to sixteen lower-case ASCII letters or digits, eight bytes at a time.
bool is_plain(ByteView piece) {
  constexpr uint64_t kOnes = 0x0101010101010101, kTops = kOnes * 0x80;
  const auto others = [&](size_t at) {
    const auto bytes = load<uint64_t>(piece.data() + at);
    // Adding sets a byte's top bit from a bound on. A carry can come only from a non-ASCII byte.
    const auto from = [&](uint8_t bound) { return bytes + kOnes * (0x80 - bound); };
    const uint64_t plain = (from('a') & ~from('z' + 1)) | (from('0') & ~from('9' + 1));
    return low_bytes((~plain | bytes) & kTops, piece.size() - std::min(piece.size(), at));
  };
  return (others(0) | others(8) | (piece.size() > 16)) == 0;
}

class WordEncoder final : public Encoder {
 public:
  WordEncoder(const WordTokenizer& tokenizer, const Kernel& kernel)
      : cuts_(tokenizer.rule.cuts),
        icu_(tokenizer.icu),
        match_(tokenizer.match),
        form_(tokenizer.form),
        dictionary_(kernel),
        split_runs_(kernel) {}

  void encode(const uint8_t* text, Pieces pieces, TokenLists& out) override {
    if (!gives_the_piece_) return encode_by_dictionary(text, pieces, out);
    finished_.resize(pieces.count);
    unfinished_.clear();
    for (size_t i = 0; i < pieces.count; ++i) {
      finished_[i] = is_finished({text + pieces.begins[i], text + pieces.ends[i]});
      if (!finished_[i]) unfinished_.add(pieces.begins[i], pieces.ends[i]);
    }
    their_lists_.clear();
    encode_by_dictionary(text, unfinished_, their_lists_);
    uint32_t next = 1;
    for (const bool finished : finished_) {
      finished ? out.tokens.push_back(kThePiece) : out.append(their_lists_[next++]);
      out.close();
    }
  }

  const KeyTable* dictionary() const override { return &dictionary_; }
  void allow_duplicates() override { may_duplicate_ = true; }
  void allow_the_piece() override { gives_the_piece_ = true; }
  uint32_t token_limit() const override { return dictionary_.limit(); }
  size_t bytes() const override { return dictionary_.bytes() + split_runs_.bytes(); }
  void forget() override {
    dictionary_.clear();
    split_runs_.clear();
  }

 private:
  // What follows the first so many words: a run that needs splitting, or the end of a piece.
  struct Step {
    uint32_t words;
    bool is_run;
  };

  void add_step(bool is_run) { steps_.push_back({static_cast<uint32_t>(words_.size()), is_run}); }
  size_t offset_of(Cursor p) const { return static_cast<size_t>(p - text_.data()); }

  bool keeps_pieces_whole() const { return cuts_ == Cuts::kNone || cuts_ == Cuts::kIds; }

  // The cuts have done all the work on most words, unless they kept punctuation in them.
  bool is_finished(ByteView piece) const {
    if (cuts_ != Cuts::kWords) return keeps_pieces_whole();
    return is_plain(piece) || form_.is_finished_word(piece);
  }

  void encode_by_dictionary(const uint8_t* text, Pieces pieces, TokenLists& out) {
    if (keeps_pieces_whole()) {
      for (size_t i = 1; i <= pieces.count; ++i) out.close_at(out.tokens.size() + i);
      return number(text, pieces, pieces.count, out);
    }
    text_.clear();
    words_.clear();
    runs_.clear();
    steps_.clear();
    for (size_t i = 0; i < pieces.count; ++i) {
      split({text + pieces.begins[i], text + pieces.ends[i]});
      add_step(false);
    }
    if (runs_.size() > 0) return interleave_runs(out);
    for (const Step& step : steps_) out.close_at(out.tokens.size() + step.words);
    number(text_.data(), words_, pieces.count, out);
  }

  // Where unseen pieces are about a word each, the words are mostly unseen too: looking is wasted.
  void number(const uint8_t* text, Pieces words, size_t pieces, TokenLists& out) {
    uint32_t* numbers = out.tokens.extend(words.count);
    if (may_duplicate_ && words.count <= pieces + pieces / 8)
      return dictionary_.append(text, words, numbers);
    dictionary_.intern(text, words, numbers);
  }

  void split(ByteView piece) {
    const size_t start = text_.size();
    if (!gives_the_piece_ && is_finished(piece)) {
      copy_overrunning(piece, text_.extend(piece.size()));
      return words_.add(start, text_.size());
    }
    form_.append(piece, text_);
    const auto found = [&](Cursor begin, Cursor end, unsigned flags) {
      const bool is_run = ((flags & kUnspaced) && icu_) || match_;
      (is_run ? runs_ : words_).add(offset_of(begin), offset_of(end));
      if (is_run) add_step(true);
    };
    const Cursor begin = text_.data() + start, end = text_.end();
    if (cuts_ == Cuts::kWords) return find_words(begin, end, found);
    if (cuts_ == Cuts::kWhitespace) return find_between_white_space(begin, end, found);
    find_characters(begin, end, found);
  }

  void interleave_runs(TokenLists& out) {
    numbers_.resize(words_.size());
    dictionary_.intern(text_.data(), words_, numbers_.data());
    const auto runs =
        split_runs_.look_up(text_.data(), runs_, [&](Pieces unseen, TokenLists& lists) {
          match_ ? match_runs(unseen, lists) : split_runs(unseen, lists);
        });
    size_t words_done = 0, runs_done = 0;
    for (const Step& step : steps_) {
      out.tokens.append(numbers_.data() + words_done, step.words - words_done);
      words_done = step.words;
      if (step.is_run) {
        split_runs_.lists().expand(runs.subspan(runs_done++, 1), out.tokens);
      } else {
        out.close();
      }
    }
  }

  void split_runs(Pieces runs, TokenLists& out) {
    if (!breaks_) breaks_.emplace(*icu_);
    const uint32_t* next = breaks_->find(text_.data(), runs).data();
    words_.clear();
    for (size_t i = 0; i < runs.count; ++i) {
      for (uint32_t part = runs.begins[i]; part < runs.ends[i]; part = *next++) {
        // A joiner at the edge of a part no longer joins anything.
        find_words(&text_[part], &text_[*next], [&](Cursor begin, Cursor end, unsigned) {
          words_.add(offset_of(begin), offset_of(end));
        });
      }
      out.close_at(out.tokens.size() + words_.size());
    }
    dictionary_.intern(text_.data(), words_, out.tokens.extend(words_.size()));
  }

  void match_runs(Pieces runs, TokenLists& out) {
    std::string lines;
    for (size_t i = 0; i < runs.count; ++i) {
      lines.append(&text_[runs.begins[i]], &text_[runs.ends[i]]) += '\n';
    }
    std::string found = match_(lines);
    words_.clear();
    for (size_t begin = 0, end; (end = found.find(' ', begin)) != found.npos; begin = end + 1) {
      if (found[begin] == '\n') {
        out.close_at(out.tokens.size() + words_.size());
      } else if (end > begin) {
        words_.add(begin, end);
      }
    }
    if (out.bounds.size() != split_runs_.limit() + 1) throw std::logic_error("a run was lost");
    found.append(64, ' ');  // keys are read past their ends
    dictionary_.intern(reinterpret_cast<const uint8_t*>(found.data()), words_,
                       out.tokens.extend(words_.size()));
  }

  Cuts cuts_;
  bool may_duplicate_ = false, gives_the_piece_ = false;
  std::optional<Icu> icu_;
  const decltype(WordTokenizer::match)& match_;
  WordForm form_;
  KeyTable dictionary_;
  TokenCache split_runs_;
  std::optional<DictionaryBreaks> breaks_;

  Buffer<bool> finished_;
  PieceList unfinished_;
  TokenLists their_lists_;
  Buffer<uint8_t> text_;
  PieceList words_, runs_;
  Buffer<Step> steps_;
  Buffer<uint32_t> numbers_;
};

}  // namespace

std::unique_ptr<Encoder> WordTokenizer::make_encoder(const Kernel& kernel) const {
  return std::make_unique<WordEncoder>(*this, kernel);
}

}  // namespace lexcount
