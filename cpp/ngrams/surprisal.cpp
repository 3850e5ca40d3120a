#include "ngrams/surprisal.hpp"

#include <algorithm>
#include <cmath>

namespace lexcount {
namespace {

// `shorter` is the token's probability after one word of context less.
inline double probability(Seen seen, double shorter, Smoothing by) {
  const double own = seen.together - by.discount * (seen.together > 0);
  const double shared = (by.concentration + by.discount * seen.followers) * shorter;
  return (own + shared) / (seen.context + by.concentration);
}

struct Probe {
  Seen seen;
  double shorter;
};

// The log-likelihood that the probes gain from the longer context.
double gain(std::span<const Probe> probes, Smoothing smoothing) {
  double sum = 0, product = 1;  // a logarithm costs far more than a product
  for (const Probe& probe : probes) {
    product *= probability(probe.seen, probe.shorter, smoothing) / probe.shorter;
    if (product < 1e-100 || product > 1e100) sum += std::log(std::exchange(product, 1));
  }
  return sum + std::log(product);
}

}  // namespace

Surprisals sum_surprisals(const Contexts& contexts, size_t longest,
                          std::span<const double> probabilities,
                          std::span<const Smoothing> smoothings, size_t n_ranks) {
  const std::span<const Contexts::Token> tokens = contexts.tokens();
  Buffer<double> chances(tokens.size());
  size_t n_probed = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    chances[i] = probabilities[tokens[i].rank];
    n_probed += tokens[i].probed;
  }

  const size_t cells = (n_ranks + 1) * Sample::kFolds;
  Surprisals result{Buffer<double>(cells), Buffer<int64_t>(cells), {}};
  for (size_t length = 1; length <= longest; ++length) {
    std::vector<Probe> probes;
    contexts.each_token<true>(length,
                              [&](size_t i, Seen seen) { probes.push_back({seen, chances[i]}); });
    int64_t& chosen = result.smoothings.emplace_back(-1);
    double best = std::log(static_cast<double>(n_probed));
    for (size_t s = 0; s < smoothings.size(); ++s) {
      const double gained = gain(probes, smoothings[s]);
      if (gained > best) best = gained, chosen = static_cast<int64_t>(s);
    }
    if (chosen < 0) continue;
    const Smoothing smoothing = smoothings[static_cast<size_t>(chosen)];
    contexts.each_token<false>(length, [&](size_t i, Seen seen) {
      chances[i] = probability(seen, chances[i], smoothing);
    });
  }

  for (size_t i = 0; i < tokens.size(); ++i) {
    const size_t cell = std::min<size_t>(tokens[i].rank, n_ranks) * Sample::kFolds + tokens[i].fold;
    result.bits[cell] -= std::log2(chances[i]);
    ++result.uses[cell];
  }
  return result;
}

}  // namespace lexcount
