#include "bpe/merge_pairs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace lexcount {
namespace {

// A tournament tree over the candidate merges keeps a word of any length to n log n. Unlike a heap
// it holds no stale entries, and its updates have no branch to mispredict.
void merge_long_word(const PairTable& table, ByteView bytes, Buffer<uint32_t>& out) {
  struct Part {
    uint32_t symbol, left, right;
  };
  constexpr uint64_t kNothing = uint64_t{kNoSymbol} << 32;
  const auto size = static_cast<uint32_t>(bytes.size());
  const size_t leaves = size_t{size} + 2;
  std::vector<Part> parts(leaves, {kNoSymbol, 0, 0});
  std::vector<uint64_t> tree(2 * leaves, kNothing);  // a merged symbol, then its place
  for (uint32_t i = 1; i <= size; ++i) parts[i] = {bytes[i - 1], i - 1, i + 1};
  for (uint32_t i = 1; i < size; ++i) {
    tree[leaves + i] = uint64_t{table.byte_pairs[load<uint16_t>(&bytes[i - 1])]} << 32 | i;
  }
  for (size_t node = leaves - 1; node > 0; --node)
    tree[node] = std::min(tree[2 * node], tree[2 * node + 1]);

  const auto propose = [&](uint32_t place, uint32_t symbol) {
    uint64_t best = uint64_t{symbol} << 32 | place;
    for (size_t node = leaves + place; node > 0; node /= 2) {
      tree[node] = best;
      best = std::min(best, tree[node ^ 1]);
    }
  };
  while (tree[1] < kNothing) {
    const auto place = static_cast<uint32_t>(tree[1]);
    Part& part = parts[place];
    part.symbol = static_cast<uint32_t>(tree[1] >> 32);
    const uint32_t taken = std::exchange(part.right, parts[part.right].right);
    parts[part.right].left = place;
    propose(taken, kNoSymbol);
    propose(part.left, merged_symbol(table, parts[part.left].symbol, part.symbol));
    propose(place, merged_symbol(table, part.symbol, parts[part.right].symbol));
  }
  for (uint32_t i = 1; i <= size; i = parts[i].right) out.push_back(parts[i].symbol);
}

}  // namespace

void PairMerger::merge(const uint8_t* text, Pieces words, TokenLists& out) {
  size_t bytes = 0;
  for (size_t i = 0; i < words.count; ++i) bytes += words.ends[i] - words.begins[i];
  symbols_.reserve(bytes);
  begins_.reserve(words.count);
  ends_.reserve(words.count);
  MergedWords merged{symbols_.data(), begins_.data(), ends_.data(), 0};
  kernel_.merge(vocabulary_.pairs(), text, words, merged);

  const size_t first = out.tokens.size();
  for (size_t i = 0; i < words.count; ++i) {
    if (words.ends[i] - words.begins[i] <= kMaxMergedInRounds) {
      out.append({symbols_.data() + begins_[i], symbols_.data() + ends_[i]});
    } else {
      merge_long_word(vocabulary_.pairs(), {text + words.begins[i], text + words.ends[i]},
                      out.tokens);
    }
    out.close();
  }
  // In a loop of their own, these cache misses overlap.
  for (size_t i = first; i < out.tokens.size(); ++i)
    out.tokens[i] = vocabulary_.id_of(out.tokens[i]);
}

}  // namespace lexcount
