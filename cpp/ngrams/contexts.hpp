// Counting which words follow each context in a sample or a corpus.
#pragma once

#include <cstdint>
#include <vector>

#include "corpus/sample.hpp"
#include "ngrams/sorted.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// What the rest of the sample holds, for one token.
struct Seen {
  uint64_t together;   // uses of its word after its context
  uint64_t context;    // uses of its context
  uint64_t followers;  // distinct words after its context
};

// The tokens, sorted by the word before each, then by the word before that, and so on. Tokens with
// the same context then lie side by side, at every length of context. A passage's start counts as a
// word of its own, and no context reaches past it.
class Contexts {
 public:
  struct Token {
    uint32_t rank : 26;
    uint32_t fold : Sample::kFoldBits;
    uint32_t opens_passage : 1;
    uint32_t probed : 1;
  };

  // Every `probe_step`th token of the sample is marked as probed.
  Contexts(const Sample& sample, size_t longest, size_t probe_step);

  std::span<const Token> tokens() const { return {tokens_.data(), tokens_.size()}; }

  // Calls visit(row of tokens(), Seen) for each token whose context of `length` words occurs again;
  // with kProbedOnly, for those of them that are probed.
  template <bool kProbedOnly, class Visit>
  void each_token(size_t length, Visit visit) const {
    std::vector<uint32_t> uses(n_types_);
    for (size_t begin = 0, end; begin < tokens_.size(); begin = end) {
      bool probed = tokens_[begin].probed;
      for (end = begin + 1; shared_[end] >= length; ++end) probed |= tokens_[end].probed;
      if (end - begin == 1 || (kProbedOnly && !probed)) continue;
      const auto others = static_cast<uint32_t>(end - begin - 1);
      uint32_t followers = 0;
      for (size_t i = begin; i < end; ++i) followers += uses[tokens_[i].rank]++ == 0;
      for (size_t i = begin; i < end; ++i) {
        if (kProbedOnly && !tokens_[i].probed) continue;
        const uint32_t together = uses[tokens_[i].rank] - 1;
        visit(i, Seen{together, others, followers - (together == 0)});
      }
      for (size_t i = begin; i < end; ++i) uses[tokens_[i].rank] = 0;
    }
  }

 private:
  size_t n_types_;
  Buffer<Token> tokens_;
  Buffer<uint8_t> shared_;  // words of context in common with the row above; 0 past the last row
};

// For a corpus of any size: a row for each token, with the words before it in the same order and
// then the token's rank. Passage i begins at `positions[i]` of the corpus, and the tokens at
// multiples of `probe_step` are probed.
void write_contexts(const Sample& batch, std::span<const int64_t> positions, size_t probe_step,
                    SortedNgrams::Writer& writer);

// Goes through one part of such a table. For each length of context a second reader runs ahead to
// the context's end, so that even the commonest context takes no more memory than the vocabulary.
class ContextRows {
 public:
  ContextRows(const SortedNgrams& table, size_t part);

  bool at_end() const { return row_.at_end(); }
  void next() { row_.next(), count_ahead(); }

  uint32_t rank() const { return row_.symbol(levels_.size()); }
  uint32_t fold() const { return row_.tag() % Sample::kFolds; }
  bool probed() const { return row_.tag() >= Sample::kFolds; }
  uint64_t count() const { return row_.count(); }
  Seen seen(size_t length) const {
    const Level& level = levels_[length - 1];
    const uint64_t together = level.uses[rank()] - 1;
    return {together, level.total - 1, level.followers.size() - (together == 0)};
  }

 private:
  struct Level {
    SortedNgrams::Reader ahead;
    Buffer<uint64_t> uses;  // by rank, after the present context
    std::vector<uint32_t> followers = {};
    uint64_t total = 0;
  };
  void count_ahead();

  SortedNgrams::Reader row_;
  std::vector<Level> levels_;
};

}  // namespace lexcount
