#include "words/word_form.hpp"

#include <array>

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

using TwoByteForms = std::array<uint16_t, 0x800>;

// The bytes of each two-byte character's form, or 0 where that has another size or needs context.
TwoByteForms two_byte_forms(bool keep_case) {
  TwoByteForms forms{};
  for (char32_t c = 0x80; c < forms.size(); ++c) {
    uint8_t bytes[4];
    const bool fits = put_char(keep_case ? c : to_lower(c), bytes) == bytes + 2;
    if (fits && !has(kUnstable, c) && !is_folded(c) && c != U'Σ') forms[c] = load<uint16_t>(bytes);
  }
  return forms;
}

using Neighbours = std::array<uint8_t, 1 << 16>;

// Which two bytes may adjoin in a finished word, the first in the low half. A zero follows the
// last.
Neighbours finished_neighbours(const TwoByteForms& forms) {
  Neighbours allowed{};
  for (unsigned second = 0; second < 256; ++second) {
    if (is_continuation(static_cast<uint8_t>(second))) continue;
    uint8_t* const before = allowed.data() + (second << 8);
    for (unsigned first = 0; first < 0xC0; ++first) {
      before[first] = first >= 0x80 || first - '0' < 10 || first - 'a' < 26;
    }
  }
  for (char32_t c = 0x80; c < forms.size(); ++c) {
    uint8_t bytes[4];
    put_char(c, bytes);
    const auto pair = load<uint16_t>(bytes);
    allowed[pair] = forms[c] == pair && is_in(kLetters, c) && !has(kUnspaced, c);
  }
  return allowed;
}

}  // namespace

WordForm::WordForm(FormOptions options) : options_(options) {
  static const TwoByteForms forms[] = {two_byte_forms(false), two_byte_forms(true)};
  two_byte_forms_ = forms[options.keep_case].data();
  static const Neighbours neighbours = finished_neighbours(forms[false]);
  neighbours_ = neighbours.data();
}

// Adds nothing and returns false unless each character can be mapped on its own.
bool WordForm::append_simple(ByteView text, Buffer<uint8_t>& out) const {
  if (options_.turkic && std::memchr(text.data(), 'I', text.size())) return false;
  out.reserve(out.size() + text.size());
  uint8_t* to = out.end();
  const uint8_t difference = options_.keep_case ? 0 : 'a' - 'A';
  if (is_ascii(text)) {
    // Sixteen bytes at a time, with no branch on the text.
    for (size_t done = 0; done < text.size(); done += 16) {
      uint8_t bytes[16];
      std::memcpy(bytes, text.data() + done, 16);
      for (uint8_t& byte : bytes) byte = ascii_form(byte, difference);
      std::memcpy(to + done, bytes, 16);
    }
    out.set_end(to + text.size());
    return true;
  }
  const unsigned changing = options_.keep_case ? kUnstable : kUnstable | kHasLower;
  for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
    const size_t size = valid_char_size(p, end);
    if (size == 1) {
      *to++ = ascii_form(*p++, difference);
    } else if (size == 2) {
      const uint16_t form = two_byte_forms_[(p[0] & 0x1F) << 6 | (p[1] & 0x3F)];
      if (form == 0) return false;
      std::memcpy(to, &form, 2);
      p += 2;
      to += 2;
    } else {
      if (size == 0) return false;
      std::memcpy(to, p, 4);
      const char32_t c = next_char(p);
      if (has(changing, c)) return false;
      if (!is_folded(c) || (!options_.folds && c != U'’')) {
        to += size;
      } else if (c == U'’' || c == U'‘' || c == U'”') {
        *to++ = c == U'”' ? '"' : '\'';
      } else {
        return false;
      }
    }
  }
  out.set_end(to);
  return true;
}

}  // namespace lexcount
