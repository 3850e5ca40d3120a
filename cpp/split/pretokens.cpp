#include "split/pretokens.hpp"

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

using Cursor = const uint8_t*;

// Each method matches one alternative of the pattern at `p`, and returns `p` if it cannot.
struct Matcher {
  const SplitRule& rule;
  Cursor end;

  Cursor run(Cursor p, Kinds kinds) const {
    while (p < end) {
      Cursor next = p;
      if (!rule.is_in(kinds, next_char(next))) break;
      p = next;
    }
    return p;
  }

  Cursor contraction(Cursor p) const {
    if (end - p < 2 || *p != '\'') return p;
    const uint8_t fold = rule.contractions == Contractions::kLeading ? 0 : 0x20;
    const uint8_t first = p[1] | fold, second = end - p > 2 ? p[2] | fold : 0;
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return p + 2;
    if ((first == 'r' || first == 'v') && second == 'e') return p + 3;
    if (first == 'l' && second == 'l') return p + 3;
    const bool long_s = fold && end - p > 2 && p[1] == 0xC5 && p[2] == 0xBF;  // ſ folds to s
    return long_s && !rule.as_llama_cpp ? p + 3 : p;
  }

  // Upper* Lower+, where caseless letters and marks are both. Failing that, Upper+ if allowed.
  Cursor cased_letters(Cursor p, bool or_capitals) const {
    Cursor capitals = p, after_caseless = p;
    while (capitals < end) {
      Cursor next = capitals;
      const Kind kind = rule.kind_of(next_char(next));
      if (kind == kLower) return run(next, 1 << kLower | 1 << kCaseless | 1 << kMark);
      if (kind < kUpper) break;
      capitals = next;
      if (kind != kUpper) after_caseless = next;
    }
    return after_caseless == p && or_capitals ? capitals : after_caseless;
  }

  // `second` follows the character at `p`, which is of kind `first`.
  Cursor word(Cursor p, Kind first, Cursor second) const {
    const Kinds letters = kLetters | (rule.marks_are_letters ? 1 << kMark : 0);
    const bool is_prefix =
        rule.line_aware ? first == kOther || first == kBlank || first == kMark : *p == ' ';
    const Cursor body = is_prefix ? second : p;
    // A mark is a prefix or a letter. The pattern tries it as a letter before it tries capitals.
    const bool is_letter_too = first == kMark && (rule.split_case || rule.marks_are_letters);
    Cursor last = rule.split_case ? cased_letters(body, !is_letter_too) : run(body, letters);
    if (last == body && !is_letter_too) return p;
    return rule.contractions == Contractions::kTrailingAnyCase ? contraction(last) : last;
  }

  Cursor number(Cursor p) const {
    if (rule.max_digits == 0) {
      const Cursor body = p + (*p == ' '), last = run(body, 1 << kNumber);
      return last == body ? p : last;
    }
    for (int digits = 0; digits < rule.max_digits && p < end; ++digits) {
      Cursor next = p;
      if (rule.kind_of(next_char(next)) != kNumber) break;
      p = next;
    }
    return p;
  }

  Cursor punctuation(Cursor p) const {
    const Cursor body = p + (*p == ' ');
    Cursor last = run(body, 1 << kOther | (rule.marks_are_letters ? 0 : 1 << kMark));
    if (last == body) return p;
    while (rule.line_aware && last < end &&
           (*last == '\n' || *last == '\r' || (*last == '/' && rule.slash_after_newline))) {
      ++last;
    }
    return last;
  }

  Cursor white_space(Cursor p) const {
    const Cursor last = run(p, kWhiteSpace);
    for (Cursor q = last; rule.line_aware && q > p; --q) {
      if (q[-1] == '\n' || q[-1] == '\r') return q;
    }
    if (last == end || (rule.digits_first && number(last) != last)) return last;
    // The final space is left for what follows, unless it is the only one.
    Cursor final_space = last - 1;
    while (is_continuation(*final_space)) --final_space;
    return final_space == p ? last : final_space;
  }
};

}  // namespace

const uint8_t* pretoken_end(const SplitRule& rule, const uint8_t* start, const uint8_t* end) {
  const Matcher match{rule, end};
  Cursor second = start, last;
  const Kind first = rule.kind_of(next_char(second));
  if (second == end) return end;
  const bool contractions_lead = rule.contractions == Contractions::kLeading ||
                                 rule.contractions == Contractions::kLeadingAnyCase;
  if (contractions_lead && (last = match.contraction(start)) != start) return last;
  if ((last = match.word(start, first, second)) != start) return last;
  if ((last = match.number(start)) != start) return last;
  if ((last = match.punctuation(start)) != start) return last;
  return match.white_space(start);
}

}  // namespace lexcount
