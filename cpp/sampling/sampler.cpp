#include "sampling/sampler.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <stdexcept>

namespace lexcount {
namespace {

constexpr size_t kLogitsWorthAThread = 1 << 19;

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
    : settings_(std::move(settings)),
      random_(seed),
      banned_(std::move(banned)),
      prompt_length_(prompt.size()) {
  for (const int32_t id : prompt) remember(id);
}

void Sampler::remember(int32_t id) {
  history_.push_back(id);
  settings_.penalties.accept(id);
}

void Sampler::resume(std::span<const int32_t> drawn, const Information& information) {
  for (const int32_t id : drawn) remember(id);
  random_.discard(drawn.size() * (settings_.xtc > 0 ? 2 : 1));  // what each draw takes
  information_ = information;
}

// While this lives, the logits have the sampler's penalties and bans.
class Sampler::Adjusted {
 public:
  Adjusted(const Sampler& sampler, std::span<float> logits) : logits_(logits) {
    const size_t window = std::min(sampler.settings_.window, sampler.history_.size());
    const auto recent = std::span(sampler.history_).last(window);
    for (const auto ids : {recent, std::span<const int32_t>(sampler.banned_)}) {
      for (const int32_t id : ids) {
        if (static_cast<size_t>(id) >= logits.size()) throw std::out_of_range("no such token");
        before_.push_back({id, logits[id], 0});
      }
    }
    // llama.cpp penalises each entry by itself, so it need not see the whole vocabulary.
    thread_local std::vector<LlamaToken> penalised;
    penalised.assign(before_.begin(), before_.begin() + window);
    LlamaTokens tokens{penalised.data(), window};
    sampler.settings_.penalties.apply(tokens);
    for (const LlamaToken& token : penalised) logits[token.id] = std::max(token.logit, kExcluded);
    for (const int32_t id : sampler.banned_) logits[id] = kExcluded;
  }
  Adjusted(const Adjusted&) = delete;
  ~Adjusted() {
    for (const LlamaToken& token : before_) logits_[token.id] = token.logit;
  }

  // The highest logit now, given the highest before.
  float highest(float before) const {
    float highest = before;
    for (const LlamaToken& token : before_) {
      if (token.logit == before) return checked_highest(logits_);
      highest = std::max(highest, logits_[token.id]);
    }
    return highest;
  }

 private:
  std::span<float> logits_;
  std::vector<LlamaToken> before_;
};

bool Sampler::narrow(std::span<const float> logits, float highest, Candidates& out) const {
  const size_t top_k = settings_.temperature == 0 ? 1 : settings_.top_k;
  if (top_k == 0 && settings_.top_p == 1 && settings_.min_p == 0) return false;

  thread_local std::vector<Token> tokens;
  const float least = std::max(highest + std::log(settings_.min_p), kExcluded / 2);
  if (settings_.top_p < 1) {
    collect_nucleus(logits, highest, top_k, settings_.top_p, tokens);
  } else {
    collect(logits, least, top_k ? top_k : logits.size(), tokens);
  }
  std::erase_if(tokens, [&](const Token& token) { return token.logit < least; });
  std::ranges::sort(tokens, {}, &Token::id);  // the order so far depends on the C++ library
  out.logits.clear();
  out.ids.clear();
  for (const Token& token : tokens) {
    out.logits.push_back(token.logit);
    out.ids.push_back(token.id);
  }
  return true;
}

std::vector<int32_t> Sampler::candidates(std::span<float> logits) const {
  const Adjusted adjusted(*this, logits);
  std::vector<float> filtered;
  if (settings_.filters.apply(logits, settings_.xtc > 0, filtered)) logits = filtered;
  Candidates kept;
  if (narrow(logits, checked_highest(logits), kept)) return kept.ids;
  for (size_t id = 0; id < logits.size(); ++id) {
    if (logits[id] > kExcluded) kept.ids.push_back(static_cast<int32_t>(id));
  }
  return kept.ids;
}

int32_t Sampler::draw(std::span<float> logits) {
  thread_local Candidates kept;
  thread_local Softmax softmax;
  thread_local std::vector<float> filtered;
  const float model_highest = checked_highest(logits);
  int32_t id;
  {
    const Adjusted adjusted(*this, logits);
    float highest = adjusted.highest(model_highest);
    std::span<const float> choices = logits;
    const bool with_xtc = settings_.xtc > 0 && uniform() < settings_.xtc;
    if (settings_.filters.apply(logits, with_xtc, filtered)) {
      choices = filtered;
      highest = checked_highest(choices);
    }
    const bool narrowed = narrow(choices, highest, kept);
    if (narrowed) choices = kept.logits;
    softmax.assign(choices, highest, settings_.temperature > 0 ? settings_.temperature : 1);
    const size_t choice = softmax.invert(uniform());
    id = narrowed ? kept.ids[choice] : static_cast<int32_t>(choice);
    information_.entropy += softmax.entropy();
    information_.surprisal += softmax.surprisal(choices[choice]);
  }
  softmax.assign(logits, model_highest, 1);
  information_.model_entropy += softmax.entropy();
  information_.model_surprisal += softmax.surprisal(logits[id]);
  remember(id);
  return id;
}

std::vector<int32_t> draw_each(std::span<Sampler* const> samplers, float* logits, size_t width,
                               size_t threads) {
  std::vector<int32_t> ids(samplers.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t row; (row = next++) < samplers.size();) {
      ids[row] = samplers[row]->draw({logits + row * width, width});
    }
  };
  // A step on a GPU takes milliseconds, which leaves no time to start threads from Python.
  threads = std::min(threads, samplers.size() * width / kLogitsWorthAThread);
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
  work();
  for (auto& other : others) other.get();
  return ids;
}

}  // namespace lexcount
