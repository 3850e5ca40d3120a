// Each token's surprisal under an n-gram model of all the other tokens.
#pragma once

#include <cstdint>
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

}  // namespace lexcount
