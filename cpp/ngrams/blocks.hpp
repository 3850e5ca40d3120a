// Counting the blocks of 1, 2, 3 ... symbols in a sample or a corpus, for entropy scaling.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "corpus/sample.hpp"
#include "ngrams/sorted.hpp"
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

template <class Symbol>
struct Symbols;

// Turns tokens into the bytes that spell them or, with `letters`, into their characters. Bytes that
// form no character are left out, as where a shuffle has parted a model's tokens.
class Speller {
 public:
  Speller(const Strings& spellings, bool letters);

  // Letters are numbered as they are met, so threads may share only samples that have been learnt.
  Symbols<uint16_t> spell(const Sample& sample);
  void learn(const Sample& sample);

  size_t alphabet() const { return alphabet_; }  // above every symbol so far
  bool overflowed() const { return (alphabet_ - 1) >> 16; }

 private:
  Buffer<uint8_t> data_;
  std::vector<int64_t> begins_, ends_;
  bool letters_;
  size_t alphabet_ = 257;
  std::vector<uint16_t> numbers_;  // by code point
  std::mutex mutex_;
};

// The same for the symbols that spell the tokens; nothing if those are over 65,535 characters.
std::vector<BlockCounts> count_spelled_blocks(const Sample& sample, Speller& speller,
                                              BlockLimits limits);

// For a corpus of any size: a row for the block that begins at each token or, with a speller, at
// each of its symbols. A passage's end fills the rest of a row with zeros.
void write_blocks(const Sample& batch, Speller* speller, SortedNgrams::Writer& writer);

// The blocks of every size in one part of such a table. The parts' counts add up.
std::vector<BlockCounts> read_blocks(const SortedNgrams& table, size_t part);

}  // namespace lexcount
