#include "stats/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lexcount {

// Marsaglia's polar method, which makes two at a time.
double Draws::normal() {
  has_spare_ = !has_spare_;
  if (!has_spare_) return spare_;
  for (;;) {
    const double x = 2 * uniform() - 1, y = 2 * uniform() - 1, square = x * x + y * y;
    if (square >= 1) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_ = y * scale;
    return x * scale;
  }
}

// Cornish and Fisher's expansion. Rounding adds a twelfth to the variance, so that is taken off.
double Draws::skewed(double mean, double variance, double third_over_variance) {
  const double z = normal();
  const double value =
      mean + std::sqrt(variance - 1.0 / 12) * z + third_over_variance * (z * z - 1) / 6;
  return static_cast<double>(static_cast<int64_t>(std::max(value, 0.0) + 0.5));
}

double Draws::binomial(double trials, double chance) {
  const double mean = trials * chance;
  if (mean >= kNearlyNormal) {
    return std::min(skewed(mean, mean * (1 - chance), 1 - 2 * chance), trials);
  }
  const double odds = chance / (1 - chance);
  double term = std::exp(trials * std::log1p(-chance)), left = uniform(), found = 0;
  for (; left > term && term > 0; ++found) {
    left -= term;
    term *= odds * (trials - found) / (found + 1);
  }
  return std::min(found, trials);
}

Multinomial::Multinomial(std::span<const double> weights, double items) : items_(items) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<uint32_t> crowded, sparse;
  double rest = 0;
  for (uint32_t category = 0; category < weights.size(); ++category) {
    if (weights[category] * items >= Draws::kNearlyNormal * total) {
      crowded.push_back(category);
    } else if (weights[category] > 0) {
      sparse.push_back(category);
      rest += weights[category];
    }
  }

  std::vector<double> heights;
  std::vector<size_t> low, high;
  for (const uint32_t category : sparse) {
    heights.push_back(weights[category] / rest * static_cast<double>(sparse.size()));
    (heights.back() < 1 ? low : high).push_back(columns_.size());
    columns_.push_back({0, {category, category}});
  }
  while (!low.empty() && !high.empty()) {
    const size_t filled = low.back(), giver = high.back();
    low.pop_back();
    columns_[filled].threshold = static_cast<uint32_t>(heights[filled] * 0xFFFFFFFF);
    columns_[filled].category[1] = sparse[giver];
    heights[giver] -= 1 - heights[filled];
    if (heights[giver] < 1) {
      high.pop_back();
      low.push_back(giver);
    }
  }

  // Summing from the last keeps the small chances exact beside one that is nearly 1.
  crowded_.resize(crowded.size());
  for (size_t i = crowded.size(); i-- > 0;) {
    const double weight = weights[crowded[i]];
    crowded_[i] = {crowded[i], weight / (weight + rest), rest / (weight + rest)};
    rest += weight;
  }
}

void Multinomial::add_to(double* tally, Draws& draws) const {
  double left = items_;
  for (const Crowded& entry : crowded_) {
    const double taken = entry.chance <= 0.5 ? draws.binomial(left, entry.chance)
                                             : left - draws.binomial(left, entry.other_chance);
    tally[entry.category] += taken;
    left -= taken;
  }
  for (auto i = static_cast<int64_t>(left); i > 0; --i) {
    const uint64_t bits = draws.bits();
    const Column& column = columns_[(bits >> 32) * columns_.size() >> 32];
    ++tally[column.category[static_cast<uint32_t>(bits) >= column.threshold]];
  }
}

}  // namespace lexcount
