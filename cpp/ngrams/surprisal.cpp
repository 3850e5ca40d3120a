#include "ngrams/surprisal.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace lexcount {
namespace {

constexpr double kBitUnit = 1 << 26;

// `shorter` is the token's probability after one word of context less.
inline double probability(Seen seen, double shorter, Smoothing by) {
  const auto real = [](uint64_t count) { return static_cast<double>(static_cast<int64_t>(count)); };
  const double own = real(seen.together) - by.discount * (seen.together > 0);
  const double shared = (by.concentration + by.discount * real(seen.followers)) * shorter;
  return (own + shared) / (real(seen.context) + by.concentration);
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

// The smoothing that gains most, or -1 if none gains more than chance would on so many tokens.
int64_t best_smoothing(std::span<const Probe> probes, size_t n_probed,
                       std::span<const Smoothing> smoothings) {
  int64_t chosen = -1;
  double best = std::log(static_cast<double>(n_probed));
  for (size_t s = 0; s < smoothings.size(); ++s) {
    const double gained = gain(probes, smoothings[s]);
    if (gained > best) best = gained, chosen = static_cast<int64_t>(s);
  }
  return chosen;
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
    const int64_t chosen =
        result.smoothings.emplace_back(best_smoothing(probes, n_probed, smoothings));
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

TableSurprisals::TableSurprisals(const SortedNgrams& table, std::span<const double> probabilities,
                                 std::span<const Smoothing> smoothings, size_t n_ranks)
    : table_(table),
      longest_(table.n() - 1),
      n_ranks_(n_ranks),
      probabilities_(probabilities.begin(), probabilities.end()),
      smoothings_(smoothings.begin(), smoothings.end()),
      bits_((n_ranks + 1) * Sample::kFolds) {
  if (probabilities.size() + 1 != table.alphabet()) {
    throw std::invalid_argument("give a probability for each type");
  }
  result_.uses.resize(bits_.size());
}

void TableSurprisals::probe(size_t part) {
  Probed& own = probed_.at(part);
  for (ContextRows row(table_, part); !row.at_end(); row.next()) {
    for (uint64_t use = 0; row.probed() && use < row.count(); ++use) {
      own.chances.push_back(probabilities_[row.rank()]);
      for (size_t length = 1; length <= longest_; ++length) own.seen.push_back(row.seen(length));
    }
  }
}

void TableSurprisals::choose() {
  std::vector<Probe> probes;
  for (const Probed& own : probed_) {
    for (const double chance : own.chances) probes.push_back({{}, chance});
  }
  for (size_t level = 0; level < longest_; ++level) {
    auto next = probes.begin();
    for (const Probed& own : probed_) {
      for (size_t i = level; i < own.seen.size(); i += longest_) next++->seen = own.seen[i];
    }
    const int64_t chosen =
        result_.smoothings.emplace_back(best_smoothing(probes, probes.size(), smoothings_));
    if (chosen < 0) continue;
    for (auto& [seen, chance] : probes) {
      chance = probability(seen, chance, smoothings_[static_cast<size_t>(chosen)]);
    }
  }
}

void TableSurprisals::add(size_t part) {
  Buffer<int64_t> bits(bits_.size()), uses(bits_.size());
  for (ContextRows row(table_, part); !row.at_end(); row.next()) {
    double chance = probabilities_[row.rank()];
    for (size_t length = 1; length <= longest_; ++length) {
      const int64_t chosen = result_.smoothings.at(length - 1);
      if (chosen < 0) continue;
      chance = probability(row.seen(length), chance, smoothings_[static_cast<size_t>(chosen)]);
    }
    const size_t cell = std::min<size_t>(row.rank(), n_ranks_) * Sample::kFolds + row.fold();
    const auto count = static_cast<int64_t>(row.count());
    bits[cell] += count * static_cast<int64_t>(0.5 - std::log2(chance) * kBitUnit);
    uses[cell] += count;
  }
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < bits.size(); ++i) bits_[i] += bits[i], result_.uses[i] += uses[i];
}

Surprisals TableSurprisals::take() {
  for (const int64_t sum : bits_) result_.bits.push_back(static_cast<double>(sum) / kBitUnit);
  bits_ = {};
  return std::move(result_);
}

}  // namespace lexcount
