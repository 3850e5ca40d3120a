// Byte-pair merging.
#pragma once

#include "bpe/vocabulary.hpp"
#include "count/token_cache.hpp"

namespace lexcount {

// Adds a list of ids for each word. The vocabulary must have all of their bytes.
void merge_pairs(const Vocabulary& vocabulary, const uint8_t* text, Pieces words, TokenLists& out);

}  // namespace lexcount
