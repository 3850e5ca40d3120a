// Unigram: the tokens that spell a word with the highest sum of scores.
#pragma once

#include <optional>

#include "subword/space_marker.hpp"
#include "subword/subword_tokenizer.hpp"
#include "subword/trie.hpp"

namespace lexcount {

struct UnigramTokenizer : SubwordTokenizer {
  // `scores` is by id, and then has that of a character which is no token.
  UnigramTokenizer(std::shared_ptr<const SpaceMarker> words, ByteView compiled_trie,
                   std::span<const double> scores, Fallback fallback);

  // As tokenizers, which sums the scores of each word apart, in double precision.
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  // As sentencepiece, which keeps one sum for the whole text, in single precision. Its rounding
  // decides close calls, so a word's tokens depend on all the text before it.
  //
  // `sum` is that of the text which the first one goes on with, if any, and becomes the last one's.
  // Returns how many ids precede each text, and the total. Throws BadInput, or InvalidUtf8 with an
  // offset in the texts' data.
  std::vector<int64_t> encode_with_running_sum(const Strings& texts, std::optional<float>& sum,
                                               Buffer<uint32_t>& ids) const;

  // The first step down the trie, with the score of the character as a token or as unknown.
  struct Single {
    Trie::Node node;
    double score;
    uint32_t slot;
  };

  const SpaceMarker& marker;
  Trie trie;
  std::vector<double> scores;
  Fallback fallback;
  std::vector<Single> singles;  // by the character's code
};

}  // namespace lexcount
