// The word rules. Each reports the tokens of normalised text to `found(begin, end, flags)`.
#pragma once

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

inline bool joins_word(char32_t c) { return c == '\'' || c == 0x200C || c == 0x200D; }

// As str.split has it, which counts four separators of ASCII as white space.
inline bool is_white(char32_t c) { return is_in(kWhiteSpace, c) || c - 0x1C < 4; }

// Only this rule reports flags: the union of those of the word's characters.
template <class Found>
void find_words(const uint8_t* p, const uint8_t* end, Found found) {
  const uint8_t *begin = nullptr, *last = nullptr;
  unsigned flags = 0;
  while (p < end) {
    const uint8_t* const at = p;
    const char32_t c = next_char(p);
    if (is_in(kWordCharacters, c)) {
      if (!begin) begin = at;
      flags |= character_properties[c];
      last = p;
    } else if (begin && !(at == last && joins_word(c))) {
      found(begin, last, flags);
      begin = nullptr;
      flags = 0;
    }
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
