#include "bpe/bpe_tokenizer.hpp"

#include <algorithm>

#include "bpe/merge_pairs.hpp"
#include "split/llama_cpp_kinds.hpp"
#include "split/pretokens.hpp"
#include "support/errors.hpp"
#include "unicode/normaliser.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

// Splits pieces into segments that no merge can cross, and merges each distinct segment once. In
// Chinese, where a pre-token is a whole clause, most segments are a character or two.
class BpeEncoder final : public Encoder {
 public:
  BpeEncoder(const BpeTokenizer& tokenizer, const Kernel& kernel)
      : tokenizer_(tokenizer),
        vocabulary_(tokenizer.vocabulary),
        merger_(kernel, vocabulary_),
        cache_(kernel) {}

  void encode(const uint8_t* text, Pieces pieces, TokenLists& out) override {
    copy_and_validate(text, pieces);
    segments_.clear();
    whole_pieces_.clear();
    steps_.clear();
    for (size_t i = 0, start = kMargin; i < pieces.count; ++i) {
      const size_t end = start + pieces.ends[i] - pieces.begins[i];
      const size_t before = segments_.size(), steps = steps_.size();
      split({text + pieces.begins[i], text + pieces.ends[i]}, std::exchange(start, end + 1));
      // The counter remembers pieces, so one that is a single segment need not be kept here too.
      const bool whole = segments_.size() == before + 1 && steps_.size() == steps;
      if (whole) segments_.move_last_to(whole_pieces_);
      add_step(whole ? kWholePiece : kEndOfPiece);
    }
    merged_pieces_.clear();
    merger_.merge(text_.data(), whole_pieces_, merged_pieces_);
    const auto numbers = cache_.look_up(
        text_.data(), segments_,
        [&](Pieces unseen, TokenLists& lists) { merger_.merge(text_.data(), unseen, lists); });

    uint32_t segments = 0, whole_pieces = 0;
    for (const Step& step : steps_) {
      if (step.token == kWholePiece) {
        out.append(merged_pieces_[++whole_pieces]);
      } else {
        cache_.lists().expand(numbers.subspan(segments, step.segments - segments), out.tokens);
        segments = step.segments;
      }
      step.token >= kWholePiece ? out.close() : out.tokens.push_back(step.token);
    }
  }

  uint32_t token_limit() const override {
    return std::max(vocabulary_.id_limit(), tokenizer_.literals.id_limit());
  }
  size_t bytes() const override { return cache_.bytes(); }
  void forget() override { cache_.clear(); }

 private:
  // What follows the first so many segments: a token that needs no merging, a piece that was merged
  // whole, or the end of a piece.
  struct Step {
    uint32_t segments, token;
  };
  static constexpr size_t kMargin = 3;
  static constexpr uint32_t kWholePiece = kNoToken - 1, kEndOfPiece = kNoToken;

  void add_step(uint32_t token) {
    steps_.push_back({static_cast<uint32_t>(segments_.size()), token});
  }

  // All in one go, since pieces are too short for vectors. A space keeps each from the next.
  void copy_and_validate(const uint8_t* text, Pieces pieces) {
    size_t size = 2 * kMargin;
    for (size_t i = 0; i < pieces.count; ++i) size += pieces.ends[i] - pieces.begins[i] + 1;
    text_.resize(size);
    uint8_t* out = std::fill_n(text_.data(), kMargin, ' ');
    for (size_t i = 0; i < pieces.count; ++i) {
      const ByteView piece(text + pieces.begins[i], text + pieces.ends[i]);
      copy_overrunning(piece, out);
      out += piece.size();
      *out++ = ' ';
    }
    std::fill_n(out, kMargin, ' ');
    if (!is_valid_between_ascii(text_)) throw InvalidUtf8();
  }

  // The piece's copy lies at `begin`.
  void split(ByteView piece, size_t begin) {
    if (const Literal* literal = tokenizer_.literals.at_start_of(piece))
      return add_step(literal->id);
    const bool ascii = is_ascii(piece);
    size_t end = begin + piece.size();
    if (ascii && is_plain_word(piece)) return add_pretoken(begin, end, true);
    if (!ascii && tokenizer_.rule.nfc) {
      begin = text_.size();
      normaliser_.append_nfc(piece, text_);
      end = text_.size();
    }
    while (begin < end) {
      const size_t next = offset_of(pretoken_end(tokenizer_.rule, &text_[begin], &text_[end]));
      add_pretoken(std::exchange(begin, next), next, ascii);
    }
  }

  // Around ASCII letters the cuts miss no boundary, except those that contractions make.
  bool is_plain_word(ByteView piece) const {
    return piece.size() > 1 && piece[0] != '\'' &&
           static_cast<uint8_t>((piece[1] | 0x20) - 'a') < 26 &&
           (tokenizer_.rule.contractions != Contractions::kTrailingAnyCase ||
            !std::memchr(piece.data(), '\'', piece.size()));
  }

  void add_pretoken(size_t begin, size_t end, bool ascii) {
    uint8_t *first = &text_[begin], *last = &text_[end];
    if (vocabulary_.has_whole_tokens()) {
      if (const auto id = vocabulary_.whole_token({first, last})) return add_step(*id);
    }
    if (vocabulary_.lacks_bytes()) {
      // Libraries drop such bytes, and all but llama.cpp merge across the gap.
      const auto is_lacking = [&](uint8_t byte) { return vocabulary_.id_of(byte) == kNoToken; };
      for (uint8_t* gap;
           tokenizer_.rule.as_llama_cpp && (gap = std::find_if(first, last, is_lacking)) != last;) {
        if (gap != first) segments_.add(begin, offset_of(gap));
        begin = offset_of(first = gap + 1);
      }
      const uint8_t* kept = std::remove_if(first, last, is_lacking);
      if (kept == first) return;
      if (kept != last) return segments_.add(begin, offset_of(kept));
    }
    if (ascii || (last[-1] < 0x80 && *first < 0x80) || last - first < 6 || last[-2] >= 0xC0) {
      return segments_.add(begin, end);  // all but surely, no two three-byte characters adjoin
    }
    const Seams& seams = vocabulary_.seams();
    segments_.add_divided(begin, end, (end - begin) / 3, [&, text = text_.data()](auto cut) {
      for (size_t at = begin; at + 6 <= end;) {
        if ((load<uint32_t>(text + at) & 0xF00000F0) != 0xE00000E0) {
          ++at;
          continue;
        }
        cut(at + 3, !may_join(seams, text + at));
        at += 3;
      }
    });
  }

  size_t offset_of(const uint8_t* p) const { return static_cast<size_t>(p - text_.data()); }

  const BpeTokenizer& tokenizer_;
  const Vocabulary& vocabulary_;
  PairMerger merger_;
  TokenCache cache_;
  TokenLists merged_pieces_;
  Normaliser normaliser_;
  Buffer<uint8_t> text_;
  PieceList segments_, whole_pieces_;
  Buffer<Step> steps_;
};

}  // namespace

BpeTokenizer::BpeTokenizer(ByteView compiled_vocabulary, const SplitRule& split_rule,
                           Literals added_tokens)
    : vocabulary(compiled_vocabulary) {
  rule = split_rule;
  rule.cuts = Cuts::kPretokens;
  if (rule.as_llama_cpp) rule.properties = llama_cpp_properties();
  // A part of a pre-token must not pass for a whole one, nor hide a byte that merges step over.
  if (!vocabulary.has_whole_tokens() && !vocabulary.lacks_bytes()) rule.seams = &vocabulary.seams();
  literals = std::move(added_tokens);
  // The cuts are proved for these combinations only.
  const bool needs_lines = rule.slash_after_newline || rule.split_case || rule.marks_are_letters ||
                           rule.contractions == Contractions::kTrailingAnyCase;
  if ((needs_lines && !rule.line_aware) || (rule.line_aware && rule.max_digits == 0) ||
      (rule.digits_first && (rule.line_aware || rule.max_digits != 1)) ||
      (rule.split_case && rule.marks_are_letters)) {
    throw BadInput("this combination of split options is not supported");
  }
}

std::unique_ptr<Encoder> BpeTokenizer::make_encoder(const Kernel& kernel) const {
  return std::make_unique<BpeEncoder>(*this, kernel);
}

}  // namespace lexcount
