// The tokens of JSON. It accepts what Python's json module does, NaN and Infinity included.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sources/lanes.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

// A method that returns false has left the fault in `problem`, and `at` on or near it.
class JsonScanner {
 public:
  JsonScanner(std::string_view text, bool spans_lines)
      : at(text.data()), end(text.data() + text.size()), spans_lines_(spans_lines) {}

  const char* at;
  const char* const end;
  const char* problem = nullptr;

  bool fail(const char* why) { return problem = why, false; }

  // Skips white space and gives the next byte, or 0 at the end.
  char peek() {
    for (; at < end; ++at) {
      if (*at > ' ' || !is_space(*at)) return *at;
    }
    return 0;
  }

  bool accept(char wanted) { return peek() == wanted && (++at, true); }

  bool accept_word(std::string_view word) {
    return at < end && *at == word[0] && std::string_view(at, end).starts_with(word) &&
           (at += word.size(), true);
  }

  bool accept_number() {
    const auto digits = [&] {
      const char* first = at;
      while (at < end && *at >= '0' && *at <= '9') ++at;
      return at > first;
    };
    accept_word("-");
    if (accept_word("Infinity")) return true;
    if (!accept_word("0") && !digits()) return false;
    if (accept_word(".") && !digits()) return false;
    if (!accept_word("e") && !accept_word("E")) return true;
    if (!accept_word("+")) accept_word("-");
    return digits();
  }

  // Unescapes the string that opens at `at`, and moves `out` past it. No more is written than is
  // read, but for an overrun of Lanes::kWidth. A lone surrogate becomes U+FFFD and is counted.
  bool read_string(char*& out, int64_t& surrogates) {
    // Local copies stay in registers, where members would be reloaded after each store.
    const char *from = at + 1, *const stop = end;
    char* to = out;
    for (;;) {
      const Lanes lanes = Lanes::load(from, stop);
      lanes.store(to);
      const size_t plain = (lanes.equals('"') | lanes.equals('\\') | lanes.controls()).first();
      if (plain == Lanes::kWidth) {
        from += Lanes::kWidth, to += Lanes::kWidth;
        continue;
      }
      from += plain, to += plain;
      if (from < stop && *from == '"') return at = from + 1, out = to, true;
      if (from == stop || *from != '\\') {
        const bool cut_off = from == stop || *from == '\n' || *from == '\r';
        return at = from, fail(cut_off ? "a string is not closed" : "a raw control character");
      }
      do {
        if (!unescape(from, stop, to, surrogates)) return at = from, fail("a bad escape");
      } while (from < stop && *from == '\\');
    }
  }

 private:
  static constexpr auto kHexDigits = [] {
    std::array<int8_t, 256> values;
    values.fill(-1);
    for (int8_t i = 0; i < 16; ++i)
      values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
    return values;
  }();
  static constexpr auto kEscapes = [] {
    std::array<char, 256> meanings{};
    for (int i = 0; i < 8; ++i) meanings["\"\\/bfnrt"[i]] = "\"\\/\b\f\n\r\t"[i];
    return meanings;
  }();

  bool is_space(char byte) const {
    return byte == ' ' || byte == '\t' || (spans_lines_ && (byte == '\n' || byte == '\r'));
  }

  // The value of the \uXXXX at `from`; negative if there is none.
  static int32_t code_unit(const char* from, const char* stop) {
    if (stop - from < 6 || from[0] != '\\' || from[1] != 'u') return -1;
    const auto digit = [&](int i) -> int32_t { return kHexDigits[static_cast<uint8_t>(from[i])]; };
    return digit(2) << 12 | digit(3) << 8 | digit(4) << 4 | digit(5);
  }

  static bool unescape(const char*& from, const char* stop, char*& to, int64_t& surrogates) {
    if (stop - from < 2) return false;
    if (from[1] != 'u') {
      const char meaning = kEscapes[static_cast<uint8_t>(from[1])];
      return meaning && (*to++ = meaning, from += 2, true);
    }
    int32_t code = code_unit(from, stop);
    if (code < 0) return false;
    from += 6;
    if (code >= 0xD800 && code < 0xE000) [[unlikely]] {
      const int32_t low = code_unit(from, stop);
      if (code < 0xDC00 && low >= 0xDC00 && low < 0xE000) {
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        from += 6;
      } else {
        code = 0xFFFD;
        ++surrogates;
      }
    }
    to = reinterpret_cast<char*>(put_char(code, reinterpret_cast<uint8_t*>(to)));
    return true;
  }

  const bool spans_lines_;
};

}  // namespace lexcount
