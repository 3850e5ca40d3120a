// The softmax of a row of logits, kept as sums over blocks so that a draw rereads only one block.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lexcount {

// Stands for -inf as the logit of a token that cannot be drawn: its weight is exactly 0.
inline constexpr float kExcluded = -1e30f;

// NaN if any logit is NaN or +inf.
float highest_logit(std::span<const float> logits);

class Softmax {
 public:
  // `logits` must outlive the calls below.
  void assign(std::span<const float> logits, float highest, double temperature);

  // The token at `uniform`, in [0, 1), along the cumulative distribution.
  size_t invert(double uniform) const;

  // In bits.
  double entropy() const;
  double surprisal(float logit) const;

 private:
  std::span<const float> logits_;
  std::vector<float> block_weights_;
  float highest_ = 0, coldness_ = 1;  // a logit x weighs 2^((x - highest) * coldness)
  double total_ = 0, weighted_exponents_ = 0;
};

}  // namespace lexcount
