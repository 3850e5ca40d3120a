// One thread's counting of the bins of n-gram chunks, whose sums it hands to the merger.
#pragma once

#include "merge/merger.hpp"
#include "ngrams/chunk.hpp"
#include "ngrams/speller.hpp"

namespace lexcount {

class NgramTally {
 public:
  NgramTally(Merger& merger, Pruning pruning) : merger_(merger), pruning_(std::move(pruning)) {}

  // Unless `firsts` is empty, it gets for each n-gram the token at which the first like it begins.
  void count(const NgramChunk& chunk, size_t bin, std::span<uint32_t> firsts);

  // The types that this thread has found in each document of a chunk. It then starts afresh.
  Buffer<int64_t> take_document_types() { return std::move(document_types_); }

  void flush() { merger_.add(pending_); }
  const Pruning& pruning() const { return pruning_; }

 private:
  struct Entry {
    uint64_t key;
    uint32_t first, count;
  };
  struct Repeat {
    uint32_t token, first;
  };
  struct Spread {
    uint32_t documents, last;
  };
  enum class Proof { kKey, kLater, kAtOnce };  // what shows that two n-grams are the same
  enum class Outcome { kDone, kFull, kCollided };

  template <Proof kProof>
  Outcome try_counting(const NgramChunk& chunk, size_t bin, unsigned slot_bits);
  bool repeats_are_real(const NgramChunk& chunk);
  void trace(const NgramChunk& chunk, size_t bin, std::span<uint32_t> firsts);
  void hand_over(const NgramChunk& chunk);

  Merger& merger_;
  Pruning pruning_;
  Scatter pending_{Merger::kHashBins};

  bool collided_ = false;   // two n-grams of this bin share a key
  Buffer<uint32_t> slots_;  // numbers of entries; 0 is none
  Buffer<Entry> entries_;
  Buffer<Repeat> repeats_;
  Buffer<Spread> spreads_;
  Buffer<uint32_t> kept_;
  Buffer<uint8_t> key_;
  Buffer<int64_t> document_types_;
};

// N-grams in the order of the text, as a spool holds tokens: see count/counter.hpp.
struct NumberedNgrams {
  Buffer<uint32_t> codes, new_sizes;
  Buffer<uint8_t> new_spellings;
};

// Gives the n-grams that begin from token `start` to below `stop` their codes, new ones from
// `next_code`. The codes replace `firsts`, so all of a chunk must be taken in order.
NumberedNgrams number_ngrams(const NgramChunk& chunk, const NgramSpeller& speller,
                             std::span<uint32_t> firsts, size_t start, size_t stop,
                             uint64_t next_code);

}  // namespace lexcount
