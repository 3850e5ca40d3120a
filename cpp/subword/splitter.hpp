// The first half of a subword tokenizer: from text to normalised words.
#pragma once

#include "simd/kernel.hpp"
#include "split/rule.hpp"
#include "support/buffer.hpp"
#include "support/errors.hpp"
#include "unicode/character_table.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

// The characters of some pieces, with these signals among them. A model takes it all in one loop.
// No token spans a signal, and a word may be empty.
using Characters = Buffer<char32_t>;
constexpr char32_t kEndOfWord = kLastCharacter + 1, kEndOfPiece = kEndOfWord + 1;
constexpr char32_t kFirstAdded = kEndOfPiece + 1;  // an added token is this plus its id

// Immutable, and shared by all threads.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Appends each piece and then kEndOfPiece. Throws InvalidUtf8.
  virtual void split(const uint8_t* text, Pieces pieces, Characters& out) const = 0;

  // Where text may be cut into those pieces.
  SplitRule rule;
  // One more than the highest id of an added token.
  uint32_t id_limit = 0;
};

// Steps past the character at `p`. Throws InvalidUtf8.
inline char32_t checked_char(const uint8_t*& p, const uint8_t* end) {
  if (*p < 0x80) return *p++;
  // Most others have two or three bytes, and are checked as they are decoded.
  if (*p < 0xE0) {
    if (*p >= 0xC2 && end - p >= 2 && is_continuation(p[1])) return next_char(p);
  } else if (*p < 0xF0 && end - p >= 3 && (load<uint16_t>(p + 1) & 0xC0C0) == 0x8080) {
    const char32_t c = (p[0] & 0x0F) << 12 | (p[1] & 0x3F) << 6 | (p[2] & 0x3F);
    if (c >= 0x800 && c >> 11 != 0xD800 >> 11) return p += 3, c;
  }
  if (valid_char_size(p, end) == 0) throw InvalidUtf8();
  return next_char(p);
}

// Throws InvalidUtf8.
inline void append_decoded(ByteView text, Characters& out) {
  out.reserve(out.size() + text.size());
  char32_t* written = out.end();
  for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
    *written++ = checked_char(p, end);
  }
  out.set_end(written);
}

}  // namespace lexcount
