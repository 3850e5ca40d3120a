#include "split/safe_cut.hpp"

#include <algorithm>

#include "split/cut_filter.hpp"
#include "unicode/characters.hpp"
#include "unicode/subword_classes.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

// Neither NFC nor the rule for a final Σ looks past such a character.
bool is_inert(char32_t c) { return !has(kUnstable | kCased | kCaseIgnorable, c); }

bool divides_pretokens(const SplitRule& rule, char32_t left, char32_t right) {
  if (rule.nfc && has(kUnstable, right)) return false;
  const Kind before = rule.kind_of(left), after = rule.kind_of(right);
  if (before == kBlank) return false;
  if (before == kNewline) return rule.line_aware && rule.is_in(kLetters | 1 << kNumber, right);
  if (after == kBlank) return true;
  if (before == kNumber) return after != kNumber || rule.max_digits == 1;
  return rule.is_in(kLetters, left) && !rule.is_in(kLetters | 1 << kMark, right) && right != '\'';
}

bool divides_words(char32_t left, char32_t right) {
  if (!is_inert(right) || is_in(kWordCharacters, right) || is_folded(right)) return false;
  // A word goes on across a soft hyphen with its line end, and across a quote in Hebrew.
  if (kind_of(right) == kNewline) return left != 0xAD;
  return right != '"' || (left < 0x80 && kind_of(left) != kNewline);
}

bool divides_for_bert(const SplitRule& rule, char32_t right) {
  const unsigned flags = bert_flags(right);
  return flags == kBertSpace || flags == kBertPunctuation ||
         (flags == kBertHan && rule.isolates_han);
}

// The source may yet turn a carriage return into a newline.
bool passes(const CutFilter& filter, char32_t left, char32_t right) {
  const auto translated = [](char32_t c) { return c == '\r' ? '\n' : c; };
  return filter.allows(left, right) && filter.allows(translated(left), translated(right));
}

bool divides(const SplitRule& rule, char32_t left, char32_t right) {
  switch (rule.cuts) {
    case Cuts::kPretokens:
      return divides_pretokens(rule, left, right);
    case Cuts::kWords:
      return divides_words(left, right);
    case Cuts::kWhitespace:
      return is_inert(right) && is_in(kWhiteSpace, right);
    case Cuts::kCharacters:
      return is_inert(right) || (!has(kUnstable | kCaseIgnorable, right) &&
                                 !has(kCaseIgnorable, left) && left != U'Σ' && right != U'Σ');
    case Cuts::kBert:
      return divides_for_bert(rule, right);
    case Cuts::kFiltered:
      return passes(*rule.filter, left, right);
    case Cuts::kIds:
    case Cuts::kNone:
      break;
  }
  return false;
}

}  // namespace

std::optional<size_t> find_safe_cut(const SplitRule& rule, const Literals& literals, ByteView text,
                                    size_t from) {
  from = std::max<size_t>(from, 1);
  if (from >= text.size() || rule.cuts == Cuts::kNone) return std::nullopt;
  if (rule.cuts == Cuts::kIds) return std::min((from + 3) / 4 * 4, text.size());

  const uint8_t *const begin = text.data(), *const end = begin + text.size();
  const uint8_t* p = begin + from - 1;
  for (int back = 0; back < 3 && p > begin && is_continuation(*p); ++back) --p;
  constexpr char32_t kUnknown = 0x110000;
  for (char32_t left = kUnknown; p < end;) {
    if (valid_char_size(p, end) == 0) {
      left = kUnknown;
      ++p;
      continue;
    }
    const uint8_t* const cut = p;
    const char32_t right = next_char(p);
    if (left != kUnknown && cut >= begin + from && !(left == '\r' && right == '\n') &&
        divides(rule, left, right) && !literals.joins(cut[-1], cut[0])) {
      return static_cast<size_t>(cut - begin);
    }
    left = right;
  }
  return std::nullopt;
}

}  // namespace lexcount
