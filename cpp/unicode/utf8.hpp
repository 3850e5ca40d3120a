// Decoding, encoding and validating UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/bits.hpp"

namespace lexcount {

inline bool is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

// Adds `difference` to an ASCII capital, without a branch.
inline uint8_t ascii_form(uint8_t byte, uint8_t difference) {
  return byte + (static_cast<uint8_t>(byte - 'A') < 26 ? difference : 0);
}

// Decodes the character at `p`, which must be valid, and steps past it.
inline char32_t next_char(const uint8_t*& p) {
  const uint32_t lead = *p;
  if (lead < 0x80) return *p++;
  const uint32_t second = p[1] & 0x3Fu;
  if (lead < 0xE0) return p += 2, (lead & 0x1F) << 6 | second;
  const uint32_t rest = second << 6 | (p[2] & 0x3Fu);
  if (lead < 0xF0) return p += 3, (lead & 0x0F) << 12 | rest;
  return p += 4, (lead & 0x07) << 18 | rest << 6 | (p[-1] & 0x3Fu);
}

inline uint8_t* put_char(char32_t c, uint8_t* out) {
  if (c < 0x80) return *out = static_cast<uint8_t>(c), out + 1;
  const int tail = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  *out++ = static_cast<uint8_t>(0xFF80u >> tail | c >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) *out++ = static_cast<uint8_t>(0x80 | (c >> (6 * i) & 0x3F));
  return out;
}

// The size of the character at `p`, or 0 if it is invalid or cut off by `end`.
inline size_t valid_char_size(const uint8_t* p, const uint8_t* end) {
  const uint8_t lead = *p;
  if (lead < 0x80) return 1;
  if (end - p < 2 || !is_continuation(p[1])) return 0;
  if (lead < 0xE0) return lead >= 0xC2 ? 2 : 0;
  if (end - p < 3 || !is_continuation(p[2])) return 0;
  // Overlong forms, surrogates and code points past U+10FFFF show in the first two bytes.
  const uint32_t opening = uint32_t{lead} << 8 | p[1];
  if (lead < 0xF0) return opening >= 0xE0A0 && opening - 0xEDA0 >= 0x20 ? 3 : 0;
  return end - p >= 4 && is_continuation(p[3]) && opening >= 0xF090 && opening < 0xF490 ? 4 : 0;
}

// The offset of the first invalid character, or the size of the text.
inline size_t valid_prefix(ByteView text) {
  const uint8_t *p = text.data(), *end = p + text.size();
  while (p < end) {
    const size_t size = valid_char_size(p, end);
    if (size == 0) break;
    p += size;
  }
  return static_cast<size_t>(p - text.data());
}

// The same rules without a branch, so that a compiler can vectorise them. The text's first three
// and last three bytes must be ASCII.
inline bool is_valid_between_ascii(ByteView text) {
  uint8_t faults = 0;
  for (size_t i = 3; i < text.size(); ++i) {
    const uint8_t byte = text[i], before = text[i - 1];
    const uint8_t earlier = text[i - 2], earliest = text[i - 3];
    const bool must_continue = (before >= 0xC0) | (earlier >= 0xE0) | (earliest >= 0xF0);
    faults |= (must_continue ^ is_continuation(byte)) | ((byte | 1) == 0xC1) | (byte > 0xF4) |
              ((before == 0xE0) & (byte < 0xA0)) | ((before == 0xED) & (byte >= 0xA0)) |
              ((before == 0xF0) & (byte < 0x90)) | ((before == 0xF4) & (byte >= 0x90));
  }
  return faults == 0;
}

// Reads up to 16 bytes past the end.
inline bool is_ascii(ByteView text) {
  const uint8_t* p = text.data();
  size_t size = text.size();
  uint64_t seen = 0;
  for (; size > 16; p += 8, size -= 8) seen |= load<uint64_t>(p);
  seen |= low_bytes(load<uint64_t>(p), size);
  seen |= low_bytes(load<uint64_t>(p + 8), size > 8 ? size - 8 : 0);
  return (seen & 0x8080808080808080) == 0;
}

}  // namespace lexcount
