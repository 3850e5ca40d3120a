// Each token's surprisal under an n-gram model of all the other tokens.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "ngrams/contexts.hpp"

namespace lexcount {

// How one length of context is drawn towards the next shorter, as in a Pitman-Yor process.
struct Smoothing {
  double discount, concentration;
};

// Tables with a column a fold, and a row for each of the first ranks; the last row holds the rest.
struct Surprisals {
  Buffer<double> bits;
  Buffer<int64_t> uses;
  std::vector<int64_t> smoothings;  // the one chosen for each length, or -1 if it has no weight
};

// `probabilities` are each type's without context. Each length of context up to `longest` takes the
// smoothing that makes the probed tokens likeliest, unless that gains no more than chance would.
Surprisals sum_surprisals(const Contexts& contexts, size_t longest,
                          std::span<const double> probabilities,
                          std::span<const Smoothing> smoothings, size_t n_ranks);

// The same from a table that write_contexts filled. The steps are: probe every part; choose; add
// every part; take. Within a step, any thread may call.
class TableSurprisals {
 public:
  TableSurprisals(const SortedNgrams& table, std::span<const double> probabilities,
                  std::span<const Smoothing> smoothings, size_t n_ranks);

  void probe(size_t part);
  void choose();
  void add(size_t part);
  Surprisals take();

 private:
  struct Probed {
    std::vector<double> chances;
    std::vector<Seen> seen;  // for each token, at every length
  };

  const SortedNgrams& table_;
  size_t longest_, n_ranks_;
  std::vector<double> probabilities_;
  std::vector<Smoothing> smoothings_;
  std::array<Probed, SortedNgrams::kParts> probed_;
  Surprisals result_;
  Buffer<int64_t> bits_;  // in fixed point, so that the order of the parts changes nothing
  std::mutex mutex_;
};

}  // namespace lexcount
