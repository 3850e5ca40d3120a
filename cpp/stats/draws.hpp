// Seeded random draws for simulation. The standard library's distributions differ from one
// platform to the next, and are several times slower.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {

// Each replica has a stream of its own, so that no result depends on how replicas are shared out.
class Draws {
 public:
  Draws(uint64_t seed, uint64_t replica)
      : state_(mix(mix(seed ^ kSalt, kGoldenRatio) + replica, kSalt)) {}

  uint64_t bits() {
    state_ += kGoldenRatio;
    return mix(state_, state_ ^ kSalt);
  }
  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double normal();
  // Exact for a small mean, and from kNearlyNormal up right in mean, variance and skew.
  double binomial(double trials, double chance);
  // For a mean of at least kNearlyNormal.
  double large_poisson(double mean) { return skewed(mean, mean, 1); }

  static constexpr double kNearlyNormal = 30;

 private:
  static constexpr uint64_t kSalt = 0xD6E8FEB86659FD93;
  double skewed(double mean, double variance, double third_over_variance);

  uint64_t state_;
  double spare_ = 0;
  bool has_spare_ = false;
};

// Shares a fixed number of items among categories, again and again. A category that expects many
// takes one binomial draw, and the items left over are placed one by one with Walker's alias table.
class Multinomial {
 public:
  Multinomial(std::span<const double> weights, double items);
  // Adds each category's items to tally[category].
  void add_to(double* tally, Draws& draws) const;

 private:
  struct Crowded {
    uint32_t category;
    double chance, other_chance;  // given that no earlier category took the item
  };
  struct Column {
    uint32_t threshold, category[2];
  };

  double items_;
  std::vector<Crowded> crowded_;
  std::vector<Column> columns_;
};

}  // namespace lexcount
