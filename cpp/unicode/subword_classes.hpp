// Characters and graphemes as the normalisers of tokenizers 1.0 class them.
#pragma once

#include <cstdint>
#include <vector>

#include "unicode/character_table.hpp"

namespace lexcount {

enum BertFlag : uint8_t {
  kBertControl = 1,  // cleaning removes it
  kBertSpace = 2,
  kBertPunctuation = 4,
  kBertHan = 8,
  kBertAccent = 16,  // a nonspacing mark, or what decomposes into nothing else
};

uint8_t bert_flags(char32_t c);

// As `to_lower` and `combining_class`, and also for characters newer than Unicode 16.
char32_t newest_lower(char32_t c);
unsigned newest_combining_class(char32_t c);

// The classes of Unicode's annex 29. Those from kSpacingMark on go on with any visible character.
enum class GraphemeClass : uint8_t {
  kOther,
  kPictograph,
  kConsonant,
  kControl,
  kCarriageReturn,
  kLineFeed,
  kPrepend,
  kRegional,
  kLeadingJamo,
  kVowelJamo,
  kTrailingJamo,
  kOpenSyllable,
  kClosedSyllable,
  kSpacingMark,
  kExtend,
  kExtendInConjunct,
  kLinker,
  kJoiner,
};

class Graphemes {
 public:
  static const Graphemes& shared();

  GraphemeClass class_of(char32_t c) const { return classes_[c]; }

  // Every grapheme of several characters has one of these.
  const std::vector<char32_t>& joining() const { return joining_; }

  // The end of the extended grapheme cluster that begins at `p`, in valid UTF-8.
  const uint8_t* end_of(const uint8_t* p, const uint8_t* end) const;

 private:
  Graphemes();

  CharacterTable<GraphemeClass> classes_;
  std::vector<char32_t> joining_;
};

}  // namespace lexcount
