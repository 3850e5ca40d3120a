// Plain loops over sixteen lanes, which compilers turn into SIMD without reordering any sum.
#include "sampling/softmax.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "support/power_of_two.hpp"

namespace lexcount {
namespace {

constexpr size_t kLanes = 16, kBlock = 256;

// Clamped to [-127, 0] as an integer, since a float comparison would keep the loop scalar.
inline float exponent_of(float logit, float highest, float coldness) {
  const uint32_t drop = std::bit_cast<uint32_t>((highest - logit) * coldness) & 0x7FFFFFFF;
  return -std::bit_cast<float>(
      std::min(static_cast<int32_t>(drop), std::bit_cast<int32_t>(127.0f)));
}

struct BlockSums {
  float weight, weighted_exponent;
};

inline BlockSums sum_block(const float* logits, float highest, float coldness) {
  float weights[kLanes] = {}, weighted[kLanes] = {}, exponents[kBlock], powers[kBlock];
  // Apart, or GCC makes the clamp a branch around the series and vectorises neither.
  for (size_t i = 0; i < kBlock; ++i) exponents[i] = exponent_of(logits[i], highest, coldness);
  for (size_t i = 0; i < kBlock; ++i) {
    powers[i] = power_of_two(exponents[i]);
    exponents[i] *= powers[i];
  }
  for (size_t i = 0; i < kBlock; i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) weights[lane] += powers[i + lane];
    for (size_t lane = 0; lane < kLanes; ++lane) weighted[lane] += exponents[i + lane];
  }
  return {std::accumulate(weights, weights + kLanes, 0.0f),
          std::accumulate(weighted, weighted + kLanes, 0.0f)};
}

// Floats order as these integers do.
inline int32_t ordered(int32_t bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); }

inline float find_highest(std::span<const float> logits) {
  int32_t highest = INT32_MIN, largest_size = 0;
  for (const float logit : logits) {
    const int32_t bits = std::bit_cast<int32_t>(logit);
    highest = std::max(highest, ordered(bits));
    largest_size = std::max(largest_size, bits == INT32_MIN + 0x7F800000 ? 0 : bits & 0x7FFFFFFF);
  }
  return largest_size >= 0x7F800000 ? NAN : std::bit_cast<float>(ordered(highest));
}

// Without fused multiply-adds, AVX2 gives the same bits as the baseline.
#if defined(__x86_64__) && defined(__GNUC__)
template <auto kFunction, typename... Arguments>
__attribute__((target("avx2"), flatten)) auto with_avx2(Arguments... arguments) {
  return kFunction(arguments...);
}
#endif

template <auto kFunction, typename... Arguments>
auto vectorised(Arguments... arguments) {
#if defined(__x86_64__) && defined(__GNUC__)
  if (__builtin_cpu_supports("avx2")) return with_avx2<kFunction>(arguments...);
#endif
  return kFunction(arguments...);
}

}  // namespace

float highest_logit(std::span<const float> logits) { return vectorised<find_highest>(logits); }

void Softmax::assign(std::span<const float> logits, float highest, double temperature) {
  logits_ = logits;
  highest_ = highest;
  coldness_ = static_cast<float>(std::clamp(std::numbers::log2e / temperature, 1e-20, 1e30));
  total_ = weighted_exponents_ = 0;
  block_weights_.clear();
  float padded[kBlock];
  for (size_t start = 0; start < logits.size(); start += kBlock) {
    const float* block = &logits[start];
    if (logits.size() - start < kBlock) {
      std::fill(std::ranges::copy(logits.subspan(start), padded).out, padded + kBlock, kExcluded);
      block = padded;
    }
    const BlockSums sums = vectorised<sum_block>(block, highest_, coldness_);
    block_weights_.push_back(sums.weight);
    total_ += sums.weight;
    weighted_exponents_ += sums.weighted_exponent;
  }
}

size_t Softmax::invert(double uniform) const {
  // Rounding may leave a sliver past the last weight, which goes to the last possible choice.
  const auto walk = [](size_t begin, size_t end, double& left, auto weight_of) {
    size_t last = begin;
    for (size_t i = begin; i < end; ++i) {
      const double weight = weight_of(i);
      if (left < weight) return i;
      if (weight > 0) last = i;
      left -= weight;
    }
    left = HUGE_VAL;
    return last;
  };
  double left = uniform * total_;
  const size_t start =
      kBlock * walk(0, block_weights_.size(), left, [&](size_t b) { return block_weights_[b]; });
  return walk(start, std::min(start + kBlock, logits_.size()), left,
              [&](size_t i) { return power_of_two(exponent_of(logits_[i], highest_, coldness_)); });
}

double Softmax::entropy() const { return std::log2(total_) - weighted_exponents_ / total_; }

double Softmax::surprisal(float logit) const {
  return std::log2(total_) + (static_cast<double>(highest_) - logit) * coldness_;
}

}  // namespace lexcount
