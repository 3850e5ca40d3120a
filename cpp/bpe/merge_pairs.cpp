#include "bpe/merge_pairs.hpp"

#include <functional>
#include <queue>
#include <vector>

namespace lexcount {
namespace {

// A heap keeps a word of any length to n log n.
void merge_long_word(const PairTable& table, ByteView bytes, Buffer<uint32_t>& out) {
  struct Part {
    uint32_t symbol, left, right;
  };
  const auto size = static_cast<uint32_t>(bytes.size());
  std::vector<Part> parts(size + 2, {kNoSymbol, 0, 0});
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> candidates;
  const auto merged = [&](uint32_t place) {
    return merged_symbol(table, parts[place].symbol, parts[parts[place].right].symbol);
  };
  const auto propose = [&](uint32_t place) {
    const uint32_t symbol = merged(place);
    if (symbol != kNoSymbol) candidates.push(uint64_t{symbol} << 32 | place);
  };
  for (uint32_t i = 1; i <= size; ++i) parts[i] = {bytes[i - 1], i - 1, i + 1};
  for (uint32_t i = 1; i < size; ++i) propose(i);
  while (!candidates.empty()) {
    const auto place = static_cast<uint32_t>(candidates.top());
    const auto symbol = static_cast<uint32_t>(candidates.top() >> 32);
    candidates.pop();
    if (merged(place) != symbol) continue;  // a neighbour has changed since
    Part &part = parts[place], &taken = parts[part.right];
    part.symbol = symbol;
    part.right = taken.right;
    parts[part.right].left = place;
    taken.symbol = kNoSymbol;
    propose(part.left);
    propose(place);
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
