#include "ngrams/contexts.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "support/bits.hpp"

namespace lexcount {
namespace {

// The word `back` places before a token, numbered from 1; 0 where that lies before its passage.
inline uint32_t word_before(const Contexts::Token* token, size_t back) {
  for (; back > 0; --back, --token) {
    if (token->opens_passage) return 0;
  }
  return token->rank + 1u;
}

}  // namespace

Contexts::Contexts(const Sample& sample, size_t longest, size_t probe_step)
    : n_types_(sample.n_types) {
  sample.check();
  const size_t size = sample.passages.ranks.size();
  if (n_types_ >> 26 || size >> 32) throw std::length_error("too large a sample for contexts");
  if (longest - 1 > 254 || probe_step == 0) throw std::invalid_argument("no such contexts");
  Buffer<Token> text(size);
  bool opens = true;
  sample.each_stretch([&](size_t begin, size_t end, size_t passage_end, uint32_t fold) {
    for (size_t i = begin; i < end; ++i) text[i] = {sample.passages.ranks[i], fold, 0, 0};
    text[begin].opens_passage = std::exchange(opens, end == passage_end);
  });
  for (size_t i = 0; i < size; i += probe_step) text[i].probed = 1;

  // One stable counting sort for each word of the context, from the furthest to the nearest.
  Buffer<uint32_t> order(size), sorted(size);
  std::iota(order.begin(), order.end(), 0u);
  std::vector<uint32_t> starts(n_types_ + 2);
  for (size_t back = longest; back > 0; --back) {
    std::ranges::fill(starts, 0);
    for (const Token& token : text) ++starts[word_before(&token, back) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (size_t i = 0; i < size; ++i) {
      prefetch(&text[order[i + 32]]);  // within the buffer's slack
      sorted[starts[word_before(&text[order[i]], back)]++] = order[i];
    }
    std::swap(order, sorted);
  }
  sorted = {};

  tokens_.resize(size);
  shared_.resize(size + 1);
  for (size_t i = 0; i < size; ++i) {
    prefetch(&text[order[i + 32]]);
    const Token *own = &text[order[i]], *above = &text[order[i - (i > 0)]];
    tokens_[i] = *own;
    bool same = true;
    for (size_t back = 1; back <= longest; ++back) {
      shared_[i] += same &= word_before(own, back) == word_before(above, back);
    }
  }
}

}  // namespace lexcount
