// Byte-pair merging.
#pragma once

#include "bpe/vocabulary.hpp"
#include "count/token_cache.hpp"

namespace lexcount {

class PairMerger {
 public:
  PairMerger(const Kernel& kernel, const Vocabulary& vocabulary)
      : kernel_(kernel), vocabulary_(vocabulary) {}

  // Adds a list of ids for each word. The vocabulary must have all of their bytes, and the text may
  // be read 65 bytes past a word's start.
  void merge(const uint8_t* text, Pieces words, TokenLists& out);

 private:
  const Kernel& kernel_;
  const Vocabulary& vocabulary_;
  Buffer<uint32_t> symbols_, begins_, ends_;
};

}  // namespace lexcount
