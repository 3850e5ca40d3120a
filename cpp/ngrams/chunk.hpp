// As many of a corpus's tokens as fit in memory, with their n-grams sorted into bins.
//
// A hash table of millions of n-grams would miss the cache at every token. So each n-gram becomes a
// record of eight bytes, a key and a position, and the records are sorted by the top of their keys
// into bins that are small enough to be counted in cache (ngrams/tally.hpp).
//
// A key has 56 bits. Where an n-gram's tokens fit in those, as three tokens of a vocabulary of 2^18
// do, the key is a one-to-one scramble of them. Otherwise it is a hash, and equal keys prove
// nothing.
//
// To hold more tokens, a chunk can take its bins in several rounds, and keep only one round's
// records.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// In run i, an n-gram begins at each token from `begins[i]` to below `ends[i]`. Runs are in order.
struct NgramRuns {
  std::span<const int64_t> begins, ends;
  std::span<const int64_t> positions;  // of each run's first n-gram, among those of its group
  std::span<const int64_t> groups;
  std::span<const int64_t> documents;  // from 0 in this chunk; empty if they are not counted
};

class NgramChunk {
 public:
  static constexpr unsigned kKeyBits = 56;

  // Tokens are below `n_types`, and `rounds` is a power of two. Tests give fewer `hash_bits`, to
  // make keys collide.
  NgramChunk(std::span<const uint32_t> tokens, size_t n, uint64_t n_types, const NgramRuns& runs,
             unsigned hash_bits, size_t rounds);

  // Must be called once for every block, on any thread, before a bin of this round is read.
  void sort_block(size_t block, size_t round);

  size_t blocks() const { return (tokens_.size() >> offset_bits_) + 1; }
  size_t bins() const { return size_t{1} << bin_bits_; }
  size_t n() const { return n_; }
  bool keys_are_exact() const { return exact_; }
  std::span<const uint32_t> tokens() const { return tokens_; }
  const NgramRuns& runs() const { return runs_; }

  // A block's records for one bin, in the order of the text. Within a bin, what lies above
  // `offset_bits` tells keys apart, and what lies below is a token's place in its block.
  std::span<const uint64_t> records(size_t block, size_t bin) const {
    const uint32_t* bounds = &bounds_[block * (bins() + 1) + bin];
    return {records_[block].data() + bounds[0], bounds[1] - bounds[0]};
  }
  unsigned offset_bits() const { return offset_bits_; }

  // The run of the n-gram that begins at this token.
  size_t run_at(uint32_t token) const {
    size_t run = run_near_[token >> kNearBits];
    while (runs_.ends[run] <= token) ++run;
    return run;
  }

  void prefetch_at(uint32_t token) const {
    prefetch(&tokens_[token]);
    prefetch(&tokens_[token + n_ - 1]);
    prefetch(&run_near_[token >> kNearBits]);
  }

 private:
  static constexpr unsigned kNearBits = 6;

  template <class Visit>
  void each_key(size_t block, Visit visit) const;

  std::span<const uint32_t> tokens_;
  size_t n_;
  NgramRuns runs_;
  unsigned round_bits_, bin_bits_, offset_bits_;
  bool exact_;
  uint64_t base_, leaving_, scramble_, mask_, group_step_;
  Buffer<uint32_t> run_near_;              // the first run that ends past each 64th token
  std::vector<Buffer<uint64_t>> records_;  // by block
  Buffer<uint32_t> bounds_;
};

}  // namespace lexcount
