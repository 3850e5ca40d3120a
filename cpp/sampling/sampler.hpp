// Draws the tokens of one text. The steps come in llama.cpp's order: banned tokens, penalties,
// filters, and the temperature last.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "sampling/llama_samplers.hpp"
#include "sampling/softmax.hpp"

namespace lexcount {

struct SamplerSettings {
  double temperature;  // 0 is greedy
  size_t top_k;        // 0 keeps all
  float top_p, min_p;
  double xtc;     // the chance that XTC acts on a draw
  size_t window;  // the penalties change only tokens that are among so many of the latest
  LlamaSampler penalties;
  LlamaFilters filters;  // they come before our own top-k, top-p and min-p
};

// Sums over the tokens drawn, in bits: under the distribution they were drawn from, and under the
// model's own, which is the softmax of the untouched logits.
struct Information {
  double entropy = 0, surprisal = 0, model_entropy = 0, model_surprisal = 0;
};

class Sampler {
 public:
  Sampler(SamplerSettings settings, uint64_t seed, std::vector<int32_t> banned,
          std::vector<int32_t> prompt);

  // Goes on from tokens that a sampler with the same arguments drew. Call it before any draw.
  void resume(std::span<const int32_t> drawn, const Information& information);

  // Throws std::domain_error on logits that are no numbers. Bans and penalties are applied in
  // place and then undone, since a copy of the logits would cost as much as the draw.
  int32_t draw(std::span<float> logits);

  // The tokens that the next draw could give, if XTC acts on it.
  std::vector<int32_t> candidates(std::span<float> logits) const;

  std::span<const int32_t> drawn() const { return std::span(history_).subspan(prompt_length_); }
  const Information& information() const { return information_; }

 private:
  class Adjusted;
  struct Candidates {
    std::vector<float> logits;
    std::vector<int32_t> ids;
  };
  // False if there is no filter, so that the whole vocabulary stands.
  bool narrow(std::span<const float> logits, float highest, Candidates& out) const;
  void remember(int32_t id);
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  SamplerSettings settings_;
  std::mt19937_64 random_;  // the standard fixes its output
  std::vector<int32_t> banned_, history_;
  size_t prompt_length_;
  Information information_;
};

// Draws from row i of `logits` with sampler i, on up to `threads` threads.
std::vector<int32_t> draw_each(std::span<Sampler* const> samplers, float* logits, size_t width,
                               size_t threads);

}  // namespace lexcount
