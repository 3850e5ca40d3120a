#include "unicode/normaliser.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

void Normaliser::append_nfc(ByteView text, Buffer<uint8_t>& out) {
  write(decode<false>(text), out);
}

void Normaliser::append_word_form(ByteView text, bool keep_case, Buffer<uint8_t>& out) {
  const unsigned flags = decode<true>(text);
  if (!keep_case && (flags & kHasLower)) lower();
  write(flags, out);
}

// Returns the union of the characters' flags.
template <bool kWordForm>
unsigned Normaliser::decode(ByteView text) {
  chars_.resize(text.size());
  char32_t* out = chars_.data();
  unsigned flags = 0;
  for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
    if (valid_char_size(p, end) == 0) throw InvalidUtf8(static_cast<size_t>(p - text.data()));
    const char32_t c = next_char(p);
    if (kWordForm && c == 0xAD) continue;
    *out++ = kWordForm && c == 0x2019 ? U'\'' : c;
    flags |= character_properties[c];
  }
  chars_.set_end(out);
  return flags;
}

void Normaliser::lower() {
  other_.clear();
  for (size_t i = 0; i < chars_.size(); ++i) {
    const char32_t c = chars_[i];
    other_.push_back(c == U'Σ' && ends_word(i) ? U'ς' : to_lower(c));
    if (c == U'İ') other_.push_back(0x307);
  }
  std::swap(chars_, other_);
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

void Normaliser::recompose() {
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

void Normaliser::write(unsigned flags, Buffer<uint8_t>& out) {
  if (flags & kUnstable) recompose();
  out.reserve(out.size() + 4 * chars_.size());
  uint8_t* p = out.end();
  for (const char32_t c : chars_) p = put_char(c, p);
  out.set_end(p);
}

}  // namespace lexcount
