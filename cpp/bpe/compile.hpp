// From a tokenizer's list of tokens to the block of memory that `Vocabulary` reads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/strings.hpp"

namespace lexcount {

// All that decides how a vocabulary tokenises, whichever way it was written down.
struct CanonicalForm {
  std::vector<int64_t> bytes;   // the id of each byte, or kNoToken
  std::vector<int64_t> merges;  // left, right and merged id of each that can happen, in order
  std::vector<int64_t> whole;   // ids that only a whole pre-token yields
};

// Token i has id i; an empty one marks an id that text never yields.
//
// `merges` holds pairs of ids, in the order in which they merge. Without it any two tokens that
// spell a third may merge, the lowest id first, as in tiktoken. With `whole_first`, a pre-token
// that spells a token is that token, whatever merging would give.
//
// Throws BadInput past 2 million tokens or 4,096 bytes a token.
std::vector<uint8_t> compile_vocabulary(const Strings& tokens,
                                        std::optional<std::span<const int64_t>> merges,
                                        bool whole_first, CanonicalForm* canonical = nullptr);

}  // namespace lexcount
