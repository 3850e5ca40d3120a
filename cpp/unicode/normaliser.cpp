#include "unicode/normaliser.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

constexpr char32_t kSoftHyphen = 0xAD, kDotAbove = 0x307, kNarrowSpace = 0x202F;

// Letters by their category, and the ʻokina is one where it opens a word.
bool is_modifier_apostrophe(char32_t c) { return c == U'ʻ' || c == U'ʼ'; }

bool is_mongolian_letter(char32_t c) { return c >= 0x1820 && c <= 0x18AA; }

}  // namespace

void Normaliser::append_nfc(ByteView text, Buffer<uint8_t>& out) {
  if (decode<false>(text) & kUnstable) recompose();
  write(out);
}

void Normaliser::append_word_form(ByteView text, FormOptions options, Buffer<uint8_t>& out) {
  unsigned flags = options.folds ? decode<false>(text) : decode<true>(text);
  const bool folds = options.folds && std::any_of(chars_.begin(), chars_.end(), is_folded);
  if (folds) flags = fold();
  if (!options.keep_case && (flags & kHasLower)) {
    if (options.turkic && (flags & kUnstable)) recompose();  // the I of Î is no ı
    flags |= lower(options);
  }
  if (flags & kUnstable) recompose(options.folds && !options.keep_case);
  if (folds) fold_inner_apostrophes();
  write(out);
}

// Returns the union of the characters' flags. Tidying is what rules do that do not fold.
template <bool kTidies>
unsigned Normaliser::decode(ByteView text) {
  chars_.resize(text.size());
  char32_t* out = chars_.data();
  unsigned flags = 0;
  for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
    if (valid_char_size(p, end) == 0) throw InvalidUtf8(static_cast<size_t>(p - text.data()));
    const char32_t c = next_char(p);
    if (kTidies && c == kSoftHyphen) continue;
    *out++ = kTidies && c == 0x2019 ? U'\'' : c;
    flags |= character_properties[c];
  }
  chars_.set_end(out);
  return flags;
}

// Returns the union of the new characters' flags.
unsigned Normaliser::fold() {
  other_.clear();
  for (size_t i = 0; i < chars_.size(); ++i) {
    const char32_t c = chars_[i];
    const auto next = [&] { return i + 1 < chars_.size() ? chars_[i + 1] : 0; };
    if (!is_folded(c)) {
      other_.push_back(c);
    } else if (c == kSoftHyphen) {  // at a line's end, its word goes on in the next line
      i += next() == '\r';
      i += next() == '\n';
    } else if (c != kNarrowSpace || !is_mongolian_letter(next())) {  // which sets off a suffix
      const std::u32string_view plain = folding(c);
      other_.append(plain.data(), plain.size());
    }
  }
  std::swap(chars_, other_);
  unsigned flags = 0;
  for (const char32_t c : chars_) flags |= character_properties[c];
  return flags;
}

void Normaliser::fold_inner_apostrophes() {
  const auto is_inside = [](char32_t c) {
    return is_in(kWordCharacters, c) && !is_modifier_apostrophe(c);
  };
  for (size_t i = 1; i + 1 < chars_.size(); ++i) {
    if (is_modifier_apostrophe(chars_[i]) && is_inside(chars_[i - 1]) && is_inside(chars_[i + 1])) {
      chars_[i] = '\'';
    }
  }
}

// Returns kUnstable if it added a mark.
unsigned Normaliser::lower(FormOptions options) {
  other_.clear();
  unsigned flags = 0;
  for (size_t i = 0; i < chars_.size(); ++i) {
    const char32_t c = chars_[i];
    if (c == 'I' && options.turkic) {
      other_.push_back(U'ı');
      continue;
    }
    other_.push_back(c == U'Σ' && ends_word(i) ? U'ς' : to_lower(c));
    if (c == U'İ') {
      other_.push_back(kDotAbove);
      flags = kUnstable;
    }
  }
  std::swap(chars_, other_);
  return flags;
}

// Unicode's Final_Sigma: a cased letter comes before and none after, ignorable characters aside.
bool Normaliser::ends_word(size_t sigma) const {
  size_t before = sigma, after = sigma + 1;
  while (before > 0 && has(kCaseIgnorable, chars_[before - 1])) --before;
  while (after < chars_.size() && has(kCaseIgnorable, chars_[after])) ++after;
  return before > 0 && has(kCased, chars_[before - 1]) &&
         !(after < chars_.size() && has(kCased, chars_[after]));
}

// Hangul syllables stay whole: composing would only put them together again.
void Normaliser::decompose(char32_t c) {
  const Composite* parts = find_decomposition(c);
  if (!parts) return other_.push_back(c);
  decompose(parts->first);
  if (parts->second) decompose(parts->second);
}

// With `i_takes_dot`, an i and a dot above it make an i.
void Normaliser::recompose(bool i_takes_dot) {
  other_.clear();
  for (size_t i = 0; i < chars_.size(); ++i) {
    // A stable character before another is in NFC already.
    const bool settled =
        !has(kUnstable, chars_[i]) && (i + 1 == chars_.size() || !has(kUnstable, chars_[i + 1]));
    settled ? other_.push_back(chars_[i]) : decompose(chars_[i]);
  }
  const auto combines = [](char32_t c) { return combining_class(c) != 0; };
  for (char32_t* p = other_.begin(); p != other_.end();) {
    char32_t* marks = std::find_if(p, other_.end(), combines);
    p = std::find_if_not(marks, other_.end(), combines);
    if (p - marks < 2) continue;
    std::stable_sort(
        marks, p, [](char32_t a, char32_t b) { return combining_class(a) < combining_class(b); });
  }

  chars_.resize(other_.size());
  char32_t *out = chars_.data(), *starter = nullptr;
  unsigned last_class = 0;
  for (const char32_t c : other_) {
    const unsigned own_class = combining_class(c);
    const bool reaches_starter = starter && (starter + 1 == out || last_class < own_class);
    if (c == kDotAbove && i_takes_dot && reaches_starter && *starter == 'i') continue;
    if (const char32_t whole = reaches_starter ? compose(*starter, c) : 0) {
      *starter = whole;
      continue;
    }
    if (own_class == 0) starter = out;
    last_class = own_class;
    *out++ = c;
  }
  chars_.set_end(out);
}

void Normaliser::write(Buffer<uint8_t>& out) {
  out.reserve(out.size() + 4 * chars_.size());
  uint8_t* p = out.end();
  for (const char32_t c : chars_) p = put_char(c, p);
  out.set_end(p);
}

}  // namespace lexcount
