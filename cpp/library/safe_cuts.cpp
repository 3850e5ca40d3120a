#include "library/safe_cuts.hpp"

#include <algorithm>

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

SafeCuts::SafeCuts(std::string_view separators, std::string_view not_after,
                   std::string_view not_before, std::string_view also_after) {
  std::fill(may_precede_.begin() + '!', may_precede_.end(), true);
  may_precede_[0x7F] = false;
  may_follow_.fill(true);
  for (const uint8_t byte : separators) separates_[byte] = true;
  for (const uint8_t byte : also_after) may_precede_[byte] = always_precedes_[byte] = true;
  for (const uint8_t byte : not_after) may_precede_[byte] = false;
  for (const uint8_t byte : not_before) may_follow_[byte] = false;
}

std::optional<size_t> SafeCuts::find(ByteView text, size_t from) const {
  for (size_t at = std::max<size_t>(from, 1); at + 1 < text.size(); ++at) {
    if (is_cut(text, at)) return at;
  }
  return std::nullopt;
}

bool SafeCuts::ends_visible(ByteView text) {
  const uint8_t *const end = text.data() + text.size(), *p = end - 1;
  while (p > text.data() && end - p < 4 && is_continuation(*p)) --p;
  if (valid_char_size(p, end) != static_cast<size_t>(end - p)) return false;
  const char32_t c = next_char(p);
  const bool ends_clause =
      std::u32string_view(U"。，、！？：；」』”’»").find(c) != std::u32string_view::npos;
  // Modifier letters, Hangul fillers and Arabic presentation forms can normalise to a bare space or
  // to nothing, and U+0D4E forms one grapheme with the space after it.
  const bool is_odd = has(kCaseIgnorable, c) || c - 0xFC00 < 0x300 || c == 0x0D4E ||
                      c - 0x115F < 2 || c == 0x3164 || c == 0xFFA0;
  return is_in(kLetters | 1 << kNumber, c) ? !is_odd : ends_clause;
}

}  // namespace lexcount
