#include "split/cut_filter.hpp"

#include <string_view>

#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

// The commonest signs have a class of their own. A byte that opens no character has none.
CutFilter::Classes class_of_byte(unsigned byte) {
  constexpr std::string_view kSigns[] = {" ", "\n", "\r\t", ",", ".", ";:!?", "\""};
  constexpr unsigned kLastOfClass[] = {0x7F, 0xC2, 0xDF, 0xE1, 0xE2, 0xE3, 0xEE, 0xF4};
  if ((byte >= 0x80 && byte < 0xC2) || byte > 0xF4) return 0;
  unsigned bit = 1;
  for (const std::string_view signs : kSigns) {
    if (signs.find(static_cast<char>(byte)) != signs.npos) return bit;
    bit *= 2;
  }
  if ((byte | 0x20) - 'a' < 26 || byte - '0' < 10) return bit;
  for (const unsigned last : kLastOfClass) {
    bit *= 2;
    if (byte <= last) break;
  }
  return bit;
}

// The last two bytes of a character, as they are loaded from text. ASCII leaves the first zero.
uint16_t key_of(char32_t left) {
  uint8_t bytes[5] = {};
  return load<uint16_t>(put_char(left, bytes + 1) - 2);
}

}  // namespace

CutFilter::Classes CutFilter::class_of(char32_t right) {
  static const auto by_byte = [] {
    std::array<Classes, 256> classes;
    for (unsigned byte = 0; byte < 256; ++byte) classes[byte] = class_of_byte(byte);
    return classes;
  }();
  uint8_t bytes[4];
  put_char(right, bytes);
  return by_byte[bytes[0]];
}

CutFilter::CutFilter(Classes allowed) {
  for (unsigned byte = 0; byte < 256; ++byte) classes_[byte] = class_of_byte(byte);
  after_.fill(allowed);
  std::fill(after_.begin() + (0xC0 << 8), after_.end(), 0);  // no character ends in these bytes
}

void CutFilter::forbid(char32_t left, Classes right) {
  Classes* const first = &after_[key_of(left)];
  if (!(*first & right)) return;
  std::fill_n(first, left < 0x80 ? 256 : 1, *first & ~right);
}

bool CutFilter::allows(char32_t left, char32_t right) const {
  return after_[key_of(left)] & class_of(right);
}

}  // namespace lexcount
