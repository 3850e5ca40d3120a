// How a tokenizer divides text.
#pragma once

#include <cstdint>

#include "split/seams.hpp"
#include "unicode/characters.hpp"

namespace lexcount {

// Text is first cut into pieces, only where the tokenizer could never join. Each distinct piece is
// then tokenised once.
enum class Cuts : uint8_t {
  kNone,        // each string is one piece
  kIds,         // every four bytes
  kWords,       // at ASCII that is no part of a word, which is dropped
  kWhitespace,  // at ASCII white space, which is dropped
  kCharacters,  // before ASCII white space
  kPretokens,   // at the boundaries of the pattern below that a few bytes prove
  kBert,        // at ASCII white space, which is dropped, and around the commonest signs
  kFiltered,    // beside white space and signs, where the vocabulary's `CutFilter` allows it
};

class CutFilter;

// No UTF-8 has this byte. With `marks_openings`, it goes before the first piece of each text.
constexpr uint8_t kOpening = 0xFF;

enum class Contractions : uint8_t { kNone, kLeading, kLeadingAnyCase, kTrailingAnyCase };

// The parameters in which the patterns of byte-level BPE tokenizers differ. The defaults are
// GPT-2's.
struct SplitRule {
  Cuts cuts = Cuts::kPretokens;
  Contractions contractions = Contractions::kLeading;  // 's 't 're 've 'm 'll 'd
  // A word may open with any one character but a newline or number, punctuation takes the newlines
  // after it, and white space ends at its last newline. Otherwise only a space joins what follows.
  bool line_aware = false;
  bool slash_after_newline = false;  // punctuation also takes "/" among those newlines
  bool split_case = false;           // an upper-case letter after a lower-case one opens a word
  bool marks_are_letters = false;    // marks continue words and never punctuation
  bool digits_first = false;         // numbers are cut out before the pattern sees the text
  uint8_t max_digits = 0;            // 0: any number of them, after an optional space
  bool nfc = false;                  // the text is normalised first
  // llama.cpp has its own `properties`, takes no ſ for an s, and never merges across a byte that
  // the vocabulary lacks.
  bool as_llama_cpp = false;
  const uint8_t* properties = character_properties;
  const Seams* seams = nullptr;  // if given, pre-tokens of Han and kana are cut at its seams
  bool lower_ascii = false;      // for word rules, so that "The" and "the" are one piece

  // For subword tokenizers.
  bool isolates_han = false;   // each Chinese character is a word
  bool cuts_at_signs = false;  // if not, the filter allows cuts only before white space
  bool marks_openings = false;
  const CutFilter* filter = nullptr;

  Kind kind_of(char32_t c) const { return static_cast<Kind>(properties[c] & 7); }
  bool is_in(Kinds kinds, char32_t c) const { return kinds >> kind_of(c) & 1; }
};

}  // namespace lexcount
