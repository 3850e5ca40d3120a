#include "unicode/characters.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lexcount {

uint8_t character_properties[0x110000];
std::bitset<0x110000> folded_characters;

namespace {

struct Run {
  char32_t first, last;
  uint8_t properties;
};
struct Mapping {
  char32_t from, to;
};

#include "unicode/tables.inc"

// Only the pages that hold assigned characters are touched.
[[maybe_unused]] const bool kFilled = [] {
  for (const Run& run : kPropertyRuns) {
    std::fill(character_properties + run.first, character_properties + run.last + 1,
              run.properties);
  }
  for (const Mapping& row : kFoldingEnds) folded_characters.set(row.from);
  return true;
}();

template <class Row, size_t kRows, class Key, class Projection>
const Row* find_row(const Row (&table)[kRows], Key key, Projection key_of) {
  const Row* row = std::partition_point(table, table + kRows,
                                        [&](const Row& other) { return key_of(other) < key; });
  return row != table + kRows && key_of(*row) == key ? row : nullptr;
}

constexpr auto kFrom = [](const Mapping& row) { return row.from; };

}  // namespace

std::u32string_view folding(char32_t folded) {
  const Mapping* row = find_row(kFoldingEnds, folded, kFrom);
  return {kFoldings + (row == kFoldingEnds ? 0 : row[-1].to), kFoldings + row->to};
}

char32_t to_lower(char32_t c) {
  if (!has(kHasLower, c)) return c;
  if (c < 0x80 || c - U'А' < 32) return c + 32;
  return find_row(kLowerCase, c, kFrom)->to;
}

unsigned combining_class(char32_t c) {
  const Mapping* row = has(kUnstable, c) ? find_row(kCombiningClasses, c, kFrom) : nullptr;
  return row ? row->to : 0;
}

const Composite* find_decomposition(char32_t c) {
  if (c < 0xC0) return nullptr;
  return find_row(kDecompositions, c, [](const Composite& row) { return row.whole; });
}

char32_t compose(char32_t first, char32_t second) {
  if (!has(kUnstable, second)) return 0;
  // Hangul syllables are arithmetic: 19 initials by 21 vowels by 28 finals, of which one is none.
  if (first - 0x1100 < 19 && second - 0x1161 < 21) {
    return 0xAC00 + ((first - 0x1100) * 21 + second - 0x1161) * 28;
  }
  if (first - 0xAC00 < 19 * 21 * 28 && (first - 0xAC00) % 28 == 0 && second - 0x11A8 < 27) {
    return first + second - 0x11A7;
  }
  const Composite* found =
      find_row(kCompositions, std::pair(first, second),
               [](const Composite& row) { return std::pair(row.first, row.second); });
  return found ? found->whole : 0;
}

}  // namespace lexcount
