// WordPiece: the longest token that a word opens with, then the longest for the rest, and so on.
#pragma once

#include <string_view>

#include "subword/subword_tokenizer.hpp"
#include "subword/trie.hpp"

namespace lexcount {

struct WordPieceTokenizer : SubwordTokenizer {
  // A token that goes on with a word opens with `prefix`. A word that has over `longest_word`
  // characters, or that the tokens cannot spell, is one unknown token.
  WordPieceTokenizer(std::shared_ptr<const Splitter> words, ByteView compiled_trie,
                     std::u32string_view prefix, uint32_t unknown_id, size_t longest_word);
  std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const override;

  Trie trie;
  uint32_t after_prefix = Trie::kRoot;  // the node, if there is one
  uint32_t unknown_id;
  size_t longest_word;
};

}  // namespace lexcount
