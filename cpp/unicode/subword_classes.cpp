#include "unicode/subword_classes.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

struct Run {
  char32_t first, last;
  uint8_t value;
};
struct Mapping {
  char32_t from, to;
};

#include "unicode/subword_tables.inc"

std::optional<char32_t> mapped(std::span<const Mapping> table, char32_t c) {
  const auto row = std::ranges::lower_bound(table, c, {}, &Mapping::from);
  return row != table.end() && row->from == c ? std::optional(row->to) : std::nullopt;
}

// The rules that need only the two neighbours.
bool joins(GraphemeClass left, GraphemeClass right) {
  using enum GraphemeClass;
  const auto is_control = [](GraphemeClass c) { return c >= kControl && c <= kLineFeed; };
  if (is_control(left) || is_control(right)) return left == kCarriageReturn && right == kLineFeed;
  if (right >= kSpacingMark || left == kPrepend) return true;
  if (left == kLeadingJamo) return right >= kLeadingJamo && right != kTrailingJamo;
  if (left == kVowelJamo || left == kOpenSyllable) {
    return right == kVowelJamo || right == kTrailingJamo;
  }
  return (left == kTrailingJamo || left == kClosedSyllable) && right == kTrailingJamo;
}

}  // namespace

uint8_t bert_flags(char32_t c) {
  const Run* run = std::ranges::lower_bound(kBertRuns, c, {}, &Run::last);
  return run != std::end(kBertRuns) && run->first <= c ? run->value : 0;
}

char32_t newest_lower(char32_t c) { return mapped(kNewerLowerCase, c).value_or(to_lower(c)); }

unsigned newest_combining_class(char32_t c) {
  return mapped(kNewerCombiningClasses, c).value_or(combining_class(c));
}

const Graphemes& Graphemes::shared() {
  static const Graphemes graphemes;
  return graphemes;
}

Graphemes::Graphemes() {
  for (const Run& run : kGraphemeRuns) {
    const GraphemeClass kind{run.value};
    for (char32_t c = run.first; c <= run.last; ++c) {
      classes_.at(c) = kind;
      if (kind > GraphemeClass::kControl && kind != GraphemeClass::kLineFeed) joining_.push_back(c);
    }
  }
  for (char32_t i = 0; i < 19 * 21 * 28; ++i) {
    classes_.at(U'가' + i) = i % 28 ? GraphemeClass::kClosedSyllable : GraphemeClass::kOpenSyllable;
  }
}

const uint8_t* Graphemes::end_of(const uint8_t* p, const uint8_t* end) const {
  using enum GraphemeClass;
  // Whether the text so far ends in a pictograph and marks, in those and a joiner, in a consonant
  // and marks, in those with a linker among them, or in the first half of a flag.
  bool pictograph = false, joined = false, consonant = false, linked = false, half_flag = false;
  for (GraphemeClass left = classes_[next_char(p)]; p < end;) {
    const bool in_conjunct = left >= kExtendInConjunct;
    joined = pictograph && left == kJoiner;
    pictograph = left == kPictograph || (pictograph && left >= kExtend && left != kJoiner);
    linked = consonant && in_conjunct && (linked || left == kLinker);
    consonant = left == kConsonant || (consonant && in_conjunct);
    half_flag = left == kRegional && !half_flag;

    const uint8_t* const at = p;
    const GraphemeClass right = classes_[next_char(p)];
    if (!(joins(left, right) || (joined && right == kPictograph) ||
          (linked && right == kConsonant) || (half_flag && right == kRegional))) {
      return at;
    }
    left = right;
  }
  return p;
}

}  // namespace lexcount
