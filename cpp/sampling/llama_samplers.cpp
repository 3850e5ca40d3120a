#include "sampling/llama_samplers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "sampling/softmax.hpp"

namespace lexcount {
namespace {

// A token further than this below the highest logit may get probability 0. llama.cpp's typical
// sampler then takes the entropy to be NaN, and keeps the wrong tokens.
constexpr float kDeepestLogit = 80;
constexpr size_t kWorthARadixSort = 1024;

void keep_from(LlamaTokens& tokens, float least) {
  const auto below = [=](const LlamaToken& token) { return token.logit < least; };
  tokens.size = std::remove_if(tokens.data, tokens.data + tokens.size, below) - tokens.data;
}

// Likeliest first. llama.cpp would do this itself, at several times the cost.
void sort_by_logit(LlamaTokens& tokens) {
  if (tokens.sorted) return;
  tokens.sorted = true;
  if (tokens.size < kWorthARadixSort) {
    return std::stable_sort(tokens.data, tokens.data + tokens.size,
                            [](const auto& a, const auto& b) { return a.logit > b.logit; });
  }
  thread_local std::vector<LlamaToken> spare;
  spare.resize(tokens.size);
  const auto digit = [](const LlamaToken& token, int place) {
    const uint32_t bits = std::bit_cast<uint32_t>(token.logit);
    return ((bits >> 31 ? bits : bits ^ 0x7FFFFFFF) >> (8 * place)) & 0xFF;
  };
  std::array<std::array<uint32_t, 256>, 4> starts{};
  std::span from(tokens.data, tokens.size), to(spare.data(), tokens.size);
  for (const LlamaToken& token : from) {
    for (int place = 0; place < 4; ++place) ++starts[place][digit(token, place)];
  }
  for (int place = 0; place < 4; ++place) {
    auto& next = starts[place];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const LlamaToken& token : from) to[next[digit(token, place)]++] = token;
    std::swap(from, to);
  }
}

}  // namespace

bool LlamaFilters::apply(std::span<const float> logits, bool with_xtc,
                         std::vector<float>& kept) const {
  if (!(top_n_sigma || top_k || typical || top_p_and_min_p || with_xtc)) return false;
  thread_local std::vector<LlamaToken> all;
  all.resize(logits.size());
  LlamaTokens tokens{all.data(), 0};
  for (size_t id = 0; id < logits.size(); ++id) {
    tokens.data[tokens.size] = {static_cast<int32_t>(id), logits[id], 0};
    tokens.size += logits[id] > kExcluded;
  }
  if (top_n_sigma) {
    top_n_sigma.apply(tokens);
    keep_from(tokens, kExcluded);
  }
  top_k.apply(tokens);
  if (typical) {
    sort_by_logit(tokens);
    keep_from(tokens, tokens.data[0].logit - kDeepestLogit);
    typical.apply(tokens);
  }
  top_p_and_min_p.apply(tokens);
  if (with_xtc) {
    sort_by_logit(tokens);
    xtc.apply(tokens);
  }
  kept.assign(logits.size(), kExcluded);
  for (const LlamaToken& token : std::span(tokens.data, tokens.size)) kept[token.id] = token.logit;
  return true;
}

}  // namespace lexcount
