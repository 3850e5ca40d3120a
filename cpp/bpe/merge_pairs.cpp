#include "bpe/merge_pairs.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>
#include <vector>

namespace lexcount {
namespace {

// A word in the course of merging. Its symbols stand at places 1 to n, between two kNoSymbol.
struct alignas(64) Word {
  static constexpr uint32_t kMaxBytes = 62;
  static constexpr int32_t kNothing = kNoSymbol << 6;

  // At i - 1: the symbol that place i would make with its right neighbour, and then i. The least of
  // these is the next merge.
  int32_t candidates[64];
  uint32_t symbols[64];
  uint64_t places;  // those still in use

  template <uint32_t kWidth>
  void start(const Vocabulary& vocabulary, const uint8_t* bytes, uint32_t size) {
    std::fill_n(candidates, kWidth, kNothing);
    for (uint32_t i = 0; i < size; ++i) {
      symbols[i + 1] = bytes[i];
      propose(i + 1, vocabulary.merged_bytes(bytes + i));
    }
    propose(size, kNoSymbol);
    symbols[0] = symbols[size + 1] = kNoSymbol;
    places = ~uint64_t{0} >> (kMaxBytes - size);
  }

  void propose(uint32_t place, uint32_t symbol) {
    candidates[(place - 1) & 63] = static_cast<int32_t>(symbol << 6 | place);
  }

  template <uint32_t kWidth>
  int32_t best() const {
    int32_t least = kNothing;
    for (uint32_t i = 0; i < kWidth; ++i) least = std::min(least, candidates[i]);
    return least;
  }

  void merge(const Vocabulary& vocabulary, int32_t candidate) {
    const uint32_t place = candidate & 63, symbol = static_cast<uint32_t>(candidate) >> 6;
    const uint64_t after = places & ~uint64_t{1} << place,
                   before = places & ~(~uint64_t{0} << place);
    const auto taken = static_cast<uint32_t>(std::countr_zero(after));
    const auto right = static_cast<uint32_t>(std::countr_zero(after & (after - 1)));
    const auto left = static_cast<uint32_t>(63 - std::countl_zero(before | 1));
    places ^= uint64_t{1} << taken;
    symbols[place] = symbol;
    propose(taken, kNoSymbol);
    propose(place, vocabulary.merged(symbol, symbols[right]));
    propose(left, vocabulary.merged(symbols[left], symbol));
  }

  void write(const Vocabulary& vocabulary, Buffer<uint32_t>& out) const {
    out.reserve(out.size() + kMaxBytes);
    uint32_t* end = out.end();
    for (uint64_t rest = places - 1; rest & (rest - 1); rest &= rest - 1) {
      *end++ = vocabulary.id_of(symbols[std::countr_zero(rest)]);
    }
    out.set_end(end);
  }
};

constexpr size_t kGroup = 64;

// Words of up to kWidth bytes, merged in step. One word's merges wait on each other's cache misses
// and end at an unpredictable moment; a round over many words has neither problem.
template <uint32_t kWidth>
class Rounds {
 public:
  void add(Word& word, const Vocabulary& vocabulary, const uint8_t* bytes, uint32_t size) {
    word.start<kWidth>(vocabulary, bytes, size);
    words_[count_++] = &word;
  }

  void finish(const Vocabulary& vocabulary) {
    int32_t next[kGroup];
    while (count_ > 0) {
      size_t unfinished = 0;
      for (size_t i = 0; i < count_; ++i) {
        const int32_t best = words_[i]->template best<kWidth>();
        words_[unfinished] = words_[i];
        next[unfinished] = best;
        unfinished += best < Word::kNothing;
      }
      count_ = unfinished;
      for (size_t i = 0; i < unfinished; ++i) words_[i]->merge(vocabulary, next[i]);
    }
  }

 private:
  Word* words_[kGroup];
  size_t count_ = 0;
};

// A heap keeps a word of any length to n log n.
void merge_long_word(const Vocabulary& vocabulary, ByteView bytes, Buffer<uint32_t>& out) {
  struct Part {
    uint32_t symbol, left, right;
  };
  const auto size = static_cast<uint32_t>(bytes.size());
  std::vector<Part> parts(size + 2, {kNoSymbol, 0, 0});
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> candidates;
  const auto merged = [&](uint32_t place) {
    return vocabulary.merged(parts[place].symbol, parts[parts[place].right].symbol);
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
  for (uint32_t i = 1; i <= size; i = parts[i].right)
    out.push_back(vocabulary.id_of(parts[i].symbol));
}

}  // namespace

void merge_pairs(const Vocabulary& vocabulary, const uint8_t* text, Pieces words, TokenLists& out) {
  Word group[kGroup];
  Rounds<16> short_words;
  Rounds<32> middling_words;
  Rounds<64> long_words;
  for (size_t first = 0; first < words.count; first += kGroup) {
    const size_t count = std::min(kGroup, words.count - first);
    const uint32_t *begins = words.begins + first, *ends = words.ends + first;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t size = ends[i] - begins[i];
      if (size <= 16) {
        short_words.add(group[i], vocabulary, text + begins[i], size);
      } else if (size <= 32) {
        middling_words.add(group[i], vocabulary, text + begins[i], size);
      } else if (size <= Word::kMaxBytes) {
        long_words.add(group[i], vocabulary, text + begins[i], size);
      }
    }
    short_words.finish(vocabulary);
    middling_words.finish(vocabulary);
    long_words.finish(vocabulary);
    for (size_t i = 0; i < count; ++i) {
      if (ends[i] - begins[i] <= Word::kMaxBytes) {
        group[i].write(vocabulary, out.tokens);
      } else {
        merge_long_word(vocabulary, {text + begins[i], text + ends[i]}, out.tokens);
      }
      out.close();
    }
  }
}

}  // namespace lexcount
