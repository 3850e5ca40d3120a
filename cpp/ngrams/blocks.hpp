// Counting the blocks of 1, 2, 3 ... symbols in a sample, for entropy scaling.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "corpus/sample.hpp"
#include "support/strings.hpp"

namespace lexcount {

// All that an entropy and its interval need of the blocks of one size.
struct BlockCounts {
  std::vector<int64_t> counts, kinds;  // kinds[i] distinct blocks occur counts[i] times each
  std::array<int64_t, Sample::kFolds> blocks{};     // how many begin in each fold
  std::array<int64_t, Sample::kFolds> singles{};    // how many of those occur only once
  std::array<double, Sample::kFolds> log_counts{};  // the sum of log2 of those blocks' counts
};

// Sizes are counted up to `longest`, and end before the first at which more than `most_unseen` of
// the blocks occur only once, or at which passages' ends cut off over half of the blocks.
struct BlockLimits {
  size_t longest;
  double most_unseen;
};

// Entry n - 1 is for blocks of n symbols. No block spans two passages.
std::vector<BlockCounts> count_token_blocks(const Sample& sample, BlockLimits limits);

// The same for the bytes that spell the tokens or, with `letters`, for their characters. Bytes that
// form no character are left out, as where a shuffle has parted a model's tokens.
std::vector<BlockCounts> count_spelled_blocks(const Sample& sample, const Strings& spellings,
                                              bool letters, BlockLimits limits);

}  // namespace lexcount
