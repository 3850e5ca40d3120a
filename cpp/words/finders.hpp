// The word rules. Each reports the tokens of normalised text to `found(begin, end, flags)`.
#pragma once

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

inline bool is_zero_width_joiner(char32_t c) { return c == 0x200C || c == 0x200D; }

// Whether `c`, between a character of a word and the text `rest`, lets the word go on.
inline bool joins_word(char32_t before, char32_t c, const uint8_t* rest, const uint8_t* end) {
  if (c == '\'' || is_zero_width_joiner(c)) return true;
  if ((c != '"' && c != U'·') || rest == end) return false;
  const char32_t after = next_char(rest);
  if (c == U'·') return (before | 0x20) == 'l' && (after | 0x20) == 'l';  // Catalan's col·legi
  // Gershayim, in Hebrew acronyms. A letter before it may bear points.
  return before >= 0x591 && before <= U'ײ' && after >= U'א' && after <= U'ײ';
}

// As str.split has it, which counts four separators of ASCII as white space.
inline bool is_white(char32_t c) { return is_in(kWhiteSpace, c) || c - 0x1C < 4; }

// Only this rule reports flags: the union of those of the word's characters.
template <class Found>
void find_words(const uint8_t* p, const uint8_t* end, Found found) {
  const uint8_t *begin = nullptr, *last = nullptr;
  unsigned flags = 0;
  for (char32_t before = 0; p < end;) {
    const uint8_t* const at = p;
    const char32_t c = next_char(p);
    // A mark belongs to what precedes it, so it goes on with a word but never opens one.
    if (is_in(begin ? kWordCharacters : kLetters | 1 << kNumber, c)) {
      if (!begin) begin = at;
      flags |= character_properties[c];
      last = p;
    } else if (begin && !(at == last ? joins_word(before, c, p, end)
                                     : is_zero_width_joiner(before) && is_zero_width_joiner(c))) {
      found(begin, last, flags);
      begin = nullptr;
      flags = 0;
    }
    before = c;
  }
  if (begin) found(begin, last, flags);
}

template <class Found>
void find_between_white_space(const uint8_t* p, const uint8_t* end, Found found) {
  const uint8_t* begin = p;
  while (p < end) {
    const uint8_t* const at = p;
    if (!is_white(next_char(p))) continue;
    if (at > begin) found(begin, at, 0);
    begin = p;
  }
  if (end > begin) found(begin, end, 0);
}

template <class Found>
void find_characters(const uint8_t* p, const uint8_t* end, Found found) {
  while (p < end) {
    const uint8_t* const at = p;
    next_char(p);
    found(at, p, 0);
  }
}

}  // namespace lexcount
