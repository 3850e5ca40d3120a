// Finding and replacing invalid UTF-8 ahead of the engine, for `errors=replace`.
#pragma once

#include <algorithm>
#include <string>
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

// How many bytes one U+FFFD stands for: the most that could begin a character, as in Python.
inline size_t invalid_char_size(std::string_view text) {
  for (size_t size = std::min<size_t>(text.size(), 3); size > 1; --size) {
    uint8_t completed[4] = {0x80, 0x80, 0x80, 0x80};
    std::copy_n(text.begin(), size, completed);
    if (valid_char_size(completed, completed + 4) > size) return size;
  }
  return 1;
}

// Appends the text with U+FFFD for each invalid character, and returns how many there were.
inline size_t repair_utf8(std::string_view text, std::string& out) {
  size_t replaced = 0;
  out.reserve(text.size() + text.size() / 64);
  for (size_t valid; (valid = find_invalid_utf8(text)) != text.npos; ++replaced) {
    out.append(text.substr(0, valid)) += "\xEF\xBF\xBD";
    text.remove_prefix(valid + invalid_char_size(text.substr(valid)));
  }
  out += text;
  return replaced;
}

}  // namespace lexcount
