// Finding invalid UTF-8 ahead of the engine, for `errors=replace`.
#pragma once

#include <string_view>

#include "sources/lanes.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

// The offset of the first invalid character, or npos.
inline size_t find_invalid_utf8(std::string_view text) {
  const char *at = text.data(), *const end = at + text.size();
  const auto not_ascii = [](Lanes lanes) { return (lanes & Lanes::all('\x80')).equals('\x80'); };
  while ((at = find_first(at, end, not_ascii)) < end) {
    do {
      const size_t size = valid_char_size(reinterpret_cast<const uint8_t*>(at),
                                          reinterpret_cast<const uint8_t*>(end));
      if (size == 0) return at - text.data();
      at += size;
    } while (at < end && (*at & 0x80));
  }
  return text.npos;
}

}  // namespace lexcount
