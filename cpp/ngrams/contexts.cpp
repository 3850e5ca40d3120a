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

void write_contexts(const Sample& batch, std::span<const int64_t> positions, size_t probe_step,
                    SortedNgrams::Writer& writer) {
  batch.check();
  const size_t longest = writer.table().n() - 1;
  if (positions.size() != batch.passages.size() || batch.n_types >= writer.table().alphabet() ||
      longest == 0 || probe_step == 0) {
    throw std::invalid_argument("no such contexts");
  }
  const uint32_t* const ranks = batch.passages.ranks.data();
  size_t passage = 0;
  batch.each_stretch([&](size_t begin, size_t end, size_t, uint32_t fold) {
    while (static_cast<size_t>(batch.passages.offsets[passage + 1]) <= begin) ++passage;
    const auto first = static_cast<size_t>(batch.passages.offsets[passage]);
    for (size_t i = begin; i < end; ++i) {
      const auto symbol = [&](size_t k) -> uint32_t {
        return k == longest ? ranks[i] : k < i - first ? ranks[i - k - 1] + 1 : 0;
      };
      const bool probed = (static_cast<size_t>(positions[passage]) + i - first) % probe_step == 0;
      writer.add(SortedNgrams::any_part(symbol(0)), fold | probed << Sample::kFoldBits, symbol);
    }
  });
}

ContextRows::ContextRows(const SortedNgrams& table, size_t part) : row_(table, part) {
  for (size_t length = 1; length < table.n(); ++length) {
    levels_.push_back({row_, Buffer<uint64_t>(table.alphabet())});
  }
  count_ahead();
}

void ContextRows::count_ahead() {
  if (at_end()) return;
  for (size_t length = row_.shared() + 1; length <= levels_.size(); ++length) {
    auto& [ahead, uses, followers, total] = levels_[length - 1];
    for (const uint32_t rank : followers) uses[rank] = 0;
    followers.clear();
    total = 0;
    do {
      const uint32_t rank = ahead.symbol(levels_.size());
      if (uses[rank] == 0) followers.push_back(rank);
      uses[rank] += ahead.count();
      total += ahead.count();
      ahead.next();
    } while (ahead.shared() >= length);
  }
}

}  // namespace lexcount
