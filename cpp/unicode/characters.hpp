// Properties of characters, by Unicode 16.
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>

namespace lexcount {

inline constexpr char kUnicodeVersion[] = "16.0";

// Blank is White_Space other than CR and LF. Upper includes title case; caseless is Lm and Lo.
enum Kind : uint8_t { kOther, kNumber, kBlank, kNewline, kUpper, kLower, kCaseless, kMark };

enum Flag : uint8_t {
  kUnstable = 8,  // NFC may change it, or join it to what precedes
  kHasLower = 16,
  kCased = 32,
  kCaseIgnorable = 64,
  kUnspaced = 128,  // of a script written without spaces
};

// A set of kinds, one bit each.
using Kinds = unsigned;
constexpr Kinds kLetters = 1 << kUpper | 1 << kLower | 1 << kCaseless;
constexpr Kinds kWhiteSpace = 1 << kBlank | 1 << kNewline;
constexpr Kinds kWordCharacters = kLetters | 1 << kMark | 1 << kNumber;

extern uint8_t character_properties[0x110000];

inline Kind kind_of(char32_t c) { return static_cast<Kind>(character_properties[c] & 7); }
inline bool is_in(Kinds kinds, char32_t c) { return kinds >> kind_of(c) & 1; }
inline bool has(unsigned flags, char32_t c) { return character_properties[c] & flags; }

// The rule `words` reads some characters as their plain spelling: "ﬁ" as "fi", a bidi mark as
// nothing. The set also holds the few whose neighbours decide; `folding` leaves those as they are.
extern std::bitset<0x110000> folded_characters;
inline bool is_folded(char32_t c) { return folded_characters[c]; }
std::u32string_view folding(char32_t folded);

// The simple mapping; normaliser.cpp has the special cases.
char32_t to_lower(char32_t c);
unsigned combining_class(char32_t c);

// One step of canonical decomposition, Hangul syllables aside. `second` is 0 for a singleton.
struct Composite {
  char32_t whole, first, second;
};
const Composite* find_decomposition(char32_t c);

// The primary composite of a pair, or 0.
char32_t compose(char32_t first, char32_t second);

}  // namespace lexcount
