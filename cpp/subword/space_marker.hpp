// The normaliser of SentencePiece's vocabularies, which write a space as ▁.
#pragma once

#include <optional>
#include <string>

#include "split/cut_filter.hpp"
#include "split/literals.hpp"
#include "subword/character_map.hpp"
#include "subword/outcomes.hpp"

namespace lexcount {

// When a ▁ goes before a text.
enum class Prefix : uint8_t {
  kNever,
  kAlways,           // and after each added token, unless as_sentencepiece
  kUnlessSpace,      // the same, but not before a space
  kFirstUnlessSpace  // and not after added tokens
};

struct MarkerOptions {
  // The library replaces the longest text that has a rule, and finds added tokens after that.
  // tokenizers finds them first, and replaces a grapheme at a time.
  bool as_sentencepiece;
  Prefix prefix;
  bool drops_white_space;  // each run between white space gets a ▁, and nothing else does
  bool trims_end;          // of white space
  bool collapses_spaces;   // as_sentencepiece, also at both ends
  bool splits;             // each ▁ opens a word
  bool finds_added;        // if not, added tokens are only spared the replacements
  bool cuts_within_words;  // the model's result for a word is that for its unjoined parts
};

// Both a space and a ▁ come out as a space, and that is how a model's tables must write them.
class SpaceMarker final : public Splitter {
 public:
  // `neighbours` are the pairs of characters, end to end, that adjoin in some token.
  // Throws BadInput where the table leaves no place at which text is sure to divide.
  SpaceMarker(MarkerOptions options, ByteView character_map, const std::vector<Literal>& added,
              std::span<const char32_t> neighbours);

  void split(const uint8_t* text, Pieces pieces, Characters& out) const override;

  // Text from one cut to another. `opens` says that it is the start of its document.
  void append(ByteView text, bool opens, Characters& out) const;

 private:
  CutFilter::Classes white_space_that_cuts() const;
  void forbid_cuts_after_the_unseen();
  void forbid_cut(char32_t left, char32_t right);

  void tabulate_replacements();

  void append_stretch(ByteView text, bool opens, bool follows_added, Characters& out) const;
  std::string with_graphemes_replaced(ByteView text) const;
  void normalise_as_sentencepiece(ByteView text, bool opens, std::string& out) const;
  void mark_spaces(size_t start, bool with_prefix, Characters& out) const;

  MarkerOptions options_;
  CharacterMap map_;
  std::optional<Outcomes> outcomes_;  // of the map, as tokenizers applies it
  Literals added_, spared_;  // as they are found in the text, before and after the replacements
  CutFilter filter_;
};

}  // namespace lexcount
