#include "sampling/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace lexcount {
namespace {

struct Token {
  float logit;
  int32_t id;
};

constexpr auto likelier = [](const Token& a, const Token& b) {
  return a.logit > b.logit || (a.logit == b.logit && a.id < b.id);
};

// The tokens of logit `floor` or more, and of those the `most` likeliest.
void collect(std::span<const float> logits, float floor, size_t most, std::vector<Token>& out) {
  const auto prune = [&] {
    std::ranges::nth_element(out, out.begin() + (most - 1), likelier);
    out.resize(most);
    floor = out.back().logit;
  };
  out.clear();
  for (size_t id = 0; id < logits.size(); ++id) {
    if (logits[id] < floor) continue;
    out.push_back({logits[id], static_cast<int32_t>(id)});
    if (out.size() >= 2 * most + 64) prune();
  }
  if (out.size() > most) prune();
}

// Cuts sorted tokens where their probability reaches top_p, or returns false if it never does.
// The sums are 32-bit and in llama.cpp's order, as rounding decides the last of thousands.
bool cut_at(std::vector<Token>& tokens, float highest, float total, float top_p) {
  float reached = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    reached += std::exp(tokens[i].logit - highest) / total;
    if (reached >= top_p) {
      tokens.resize(i + 1);
      return true;
    }
  }
  return false;
}

// The likeliest tokens that pass top-k and top-p. Most often a few hundred need sorting.
void collect_nucleus(std::span<const float> logits, float highest, size_t top_k, float top_p,
                     std::vector<Token>& out) {
  const auto take = [&](size_t most) {
    collect(logits, kExcluded / 2, most, out);
    std::ranges::sort(out, likelier);
  };
  float total = 0;
  if (top_k) {
    take(top_k);
    for (const Token& token : out) total += std::exp(token.logit - highest);
    cut_at(out, highest, total, top_p);
    return;
  }
  for (const float logit : logits) total += std::exp(logit - highest);
  for (size_t most = 256;; most *= 8) {
    take(most);
    if (cut_at(out, highest, total, top_p) || most >= logits.size()) return;
  }
}

float checked_highest(std::span<const float> logits) {
  const float highest = highest_logit(logits);
  if (!(highest > kExcluded)) throw std::domain_error("the logits are not numbers");
  return highest;
}

}  // namespace

Sampler::Sampler(SamplerSettings settings, uint64_t seed, std::vector<int32_t> banned,
                 std::vector<int32_t> prompt)
    : settings_(settings),
      random_(seed),
      banned_(std::move(banned)),
      history_(std::move(prompt)),
      prompt_length_(history_.size()) {}

void Sampler::narrow(std::span<const float> raw, Candidates& out) const {
  std::vector<float>& logits = out.logits;
  logits.assign(raw.begin(), raw.end());
  out.ids.clear();
  if (const float penalty = settings_.repeat_penalty; penalty != 1) {
    const size_t window = std::min(settings_.repeat_window, history_.size());
    for (const int32_t id : std::span(history_).last(window)) {
      float& logit = logits.at(id);
      logit = raw[id] > 0 ? raw[id] / penalty : raw[id] * penalty;
    }
  }
  for (const int32_t id : banned_) logits.at(id) = kExcluded;
  const float highest = out.highest = checked_highest(logits);

  const size_t top_k = settings_.temperature == 0 ? 1 : settings_.top_k;
  if (top_k == 0 && settings_.top_p == 1 && settings_.min_p == 0) return;

  thread_local std::vector<Token> tokens;
  const float least = std::max(highest + std::log(settings_.min_p), kExcluded / 2);
  if (settings_.top_p < 1) {
    collect_nucleus(logits, highest, top_k, settings_.top_p, tokens);
  } else {
    collect(logits, least, top_k ? top_k : logits.size(), tokens);
  }
  std::erase_if(tokens, [&](const Token& token) { return token.logit < least; });
  std::ranges::sort(tokens, {}, &Token::id);  // the order so far depends on the C++ library
  logits.clear();
  for (const Token& token : tokens) {
    logits.push_back(token.logit);
    out.ids.push_back(token.id);
  }
}

std::vector<int32_t> Sampler::candidates(std::span<const float> logits) const {
  Candidates kept;
  narrow(logits, kept);
  if (!kept.ids.empty()) return kept.ids;
  for (size_t id = 0; id < logits.size(); ++id) {
    if (kept.logits[id] > kExcluded) kept.ids.push_back(static_cast<int32_t>(id));
  }
  return kept.ids;
}

int32_t Sampler::draw(std::span<const float> logits) {
  thread_local Candidates kept;
  thread_local Softmax softmax;
  narrow(logits, kept);
  softmax.assign(kept.logits, kept.highest, settings_.temperature > 0 ? settings_.temperature : 1);
  const size_t choice = softmax.invert(static_cast<double>(random_() >> 11) * 0x1p-53);
  const int32_t id = kept.ids.empty() ? static_cast<int32_t>(choice) : kept.ids[choice];
  information_.entropy += softmax.entropy();
  information_.surprisal += softmax.surprisal(kept.logits[choice]);

  softmax.assign(logits, checked_highest(logits), 1);
  information_.model_entropy += softmax.entropy();
  information_.model_surprisal += softmax.surprisal(logits[id]);
  history_.push_back(id);
  return id;
}

}  // namespace lexcount
