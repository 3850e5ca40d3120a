#include "ngrams/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "support/bits.hpp"
#include "support/buffer.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

using FoldEdges = std::array<size_t, Sample::kFolds + 1>;

// Symbols are numbered from 1, and a 0 follows each passage.
template <class Symbol>
struct Symbols {
  Buffer<Symbol> text;
  size_t alphabet = 0;  // above every symbol
  std::vector<size_t> passage_ends;
  FoldEdges fold_edges{};

  void end_stretch(uint32_t fold, bool ends_passage) {
    if (ends_passage) {
      passage_ends.push_back(text.size());
      text.push_back(0);
    }
    std::fill(fold_edges.begin() + fold + 1, fold_edges.end(), text.size());
  }
};

namespace {

constexpr size_t kFolds = Sample::kFolds;
constexpr double kLogUnit = 1 << 24;  // logarithms are summed as integers, in these parts of a bit

Symbols<uint32_t> token_symbols(const Sample& sample) {
  Symbols<uint32_t> symbols;
  symbols.alphabet = sample.n_types + 1;
  symbols.text.reserve(sample.passages.ranks.size() + sample.passages.size());
  sample.each_stretch([&](size_t begin, size_t end, size_t passage_end, uint32_t fold) {
    uint32_t* out = symbols.text.extend(end - begin);
    for (size_t i = begin; i < end; ++i) *out++ = sample.passages.ranks[i] + 1;
    symbols.end_stretch(fold, end == passage_end);
  });
  return symbols;
}

// What is gathered for the blocks of one size.
class Tally {
 public:
  // Enters a distinct block, and returns the logarithm of its count.
  uint32_t add(uint64_t count) {
    if (count < kSmall) return ++small_[count], logs_[count];
    ++large_[count];
    return logarithm(count);
  }
  int64_t singles() const { return small_[1]; }
  int64_t total() const { return std::accumulate(blocks.begin(), blocks.end(), int64_t{0}); }

  BlockCounts finish() const {
    BlockCounts result;
    const auto enter = [&](int64_t count, int64_t kinds) {
      if (kinds > 0) result.counts.push_back(count), result.kinds.push_back(kinds);
    };
    for (uint32_t count = 1; count < kSmall; ++count) enter(count, small_[count]);
    for (const auto& [count, kinds] : large_) enter(static_cast<int64_t>(count), kinds);
    result.blocks = blocks;
    result.singles = singles_;
    for (size_t f = 0; f < kFolds; ++f) result.log_counts[f] = double(log_counts_[f]) / kLogUnit;
    return result;
  }

  // Adds blocks `edges[f]` to below `edges[f + 1]` to each fold f. A block of number 0 is none.
  template <class Number, class LogCount>
  void add_by_fold(const Number* numbers, const FoldEdges& edges, LogCount log_count) {
    for (size_t f = 0; f < kFolds; ++f) {
      uint64_t sum = 0;
      int64_t once = 0;
      for (size_t i = edges[f]; i < edges[f + 1]; ++i) {
        const uint32_t log = log_count(numbers[i]);
        sum += log;
        once += (log == 0) & (numbers[i] != 0);
      }
      log_counts_[f] += sum;
      singles_[f] += once;
    }
  }

  // Adds uses in one fold of a block that has been entered.
  void add_uses(size_t fold, uint64_t uses, uint32_t log_count) {
    blocks[fold] += static_cast<int64_t>(uses);
    log_counts_[fold] += uses * log_count;
    singles_[fold] += log_count == 0;
  }

  std::array<int64_t, kFolds> blocks{};

 private:
  static constexpr uint32_t kSmall = 1024;

  static uint32_t logarithm(uint64_t count) {
    return static_cast<uint32_t>(std::lround(std::log2(count) * kLogUnit));
  }
  static const std::array<uint32_t, kSmall>& small_logs() {
    static const auto logs = [] {
      std::array<uint32_t, kSmall> made{};
      for (uint32_t count = 1; count < kSmall; ++count) made[count] = logarithm(count);
      return made;
    }();
    return logs;
  }

  const uint32_t* logs_ = small_logs().data();
  std::array<int64_t, kSmall> small_{};
  std::map<uint64_t, int64_t> large_;
  std::array<uint64_t, kFolds> log_counts_{};
  std::array<int64_t, kFolds> singles_{};
};

// Numbers the blocks of n symbols, given the numbers of their first n - 1. A block's number is its
// slot in a hash table that holds its whole key. Slot 0 takes the blocks that a passage's end cuts.
class Numbering {
 public:
  // `last(i)` is block i's last symbol. About `expected` distinct blocks are made room for at
  // first.
  template <class Last>
  void number(std::span<const uint32_t> prefixes, Last last, size_t expected, uint32_t* numbers) {
    size_t size = std::bit_ceil(3 * std::min(expected, prefixes.size()) + 4 * kAtOnce);
    while (!fill(prefixes, last, size, numbers)) size *= 4;
  }

  size_t distinct() const { return n_used_; }
  uint32_t log_count(uint32_t number) const { return slots_[number].log_count; }

  void enter_in(Tally& tally) {
    for (size_t i = 0; i < n_used_; ++i) {
      Slot& slot = slots_[used_[i]];
      slot.log_count = tally.add(slot.count);
    }
  }

 private:
  static constexpr size_t kAtOnce = 256;

  struct Slot {
    uint64_t key;
    uint32_t count, log_count;
  };

  // False if the table proves too small. Whether a block is new costs no branch.
  template <class Last>
  bool fill(std::span<const uint32_t> prefixes, Last last, size_t size, uint32_t* numbers) {
    for (size_t i = 0; i < n_used_; ++i) slots_[used_[i]] = {};
    slots_.resize(std::max(size, slots_.size()));
    used_.resize(size / 2 + kAtOnce + 1);
    Slot* const slots = slots_.data();
    uint32_t* const used = used_.data();
    slots[0] = {0, 1, 0};
    const int shift = 64 - std::countr_zero(size);
    size_t n_used = 0, start = 0;
    for (; start < prefixes.size() && n_used <= size / 2; start += kAtOnce) {
      const size_t count = std::min(kAtOnce, prefixes.size() - start);
      uint64_t keys[kAtOnce];
      uint32_t homes[kAtOnce];
      for (size_t i = 0; i < count; ++i) {
        const uint64_t prefix = prefixes[start + i], symbol = last(start + i);
        keys[i] = prefix * symbol == 0 ? 0 : prefix << 32 | symbol;
        homes[i] = static_cast<uint32_t>(keys[i] * kGoldenRatio >> shift);
        prefetch(slots + homes[i]);
      }
      for (size_t i = 0; i < count; ++i) {
        size_t at = homes[i];
        while (std::min<uint64_t>(slots[at].key ^ keys[i], slots[at].count) != 0) [[unlikely]] {
          at = (at + 1) & (size - 1);
        }
        slots[at].key = keys[i];
        used[n_used] = numbers[start + i] = static_cast<uint32_t>(at);
        n_used += slots[at].count++ == 0;
      }
    }
    n_used_ = n_used;
    return start >= prefixes.size();
  }

  Buffer<Slot> slots_;
  Buffer<uint32_t> used_;
  size_t n_used_ = 0;
};

// One tally for each size that the passages are long enough for, with its blocks by fold.
template <class Symbol>
std::vector<Tally> start_tallies(const Symbols<Symbol>& symbols, size_t longest) {
  std::vector<Tally> tallies(longest);
  size_t begin = 0, fold = 0;
  for (const size_t end : symbols.passage_ends) {
    for (size_t from = begin, to; from < end; from = to) {
      while (symbols.fold_edges[fold + 1] <= from) ++fold;
      to = std::min(end, symbols.fold_edges[fold + 1]);
      for (size_t n = 1; n <= std::min(longest, end - from); ++n) {
        tallies[n - 1].blocks[fold] += static_cast<int64_t>(std::min(to, end + 1 - n) - from);
      }
    }
    begin = end + 1;
  }
  while (!tallies.empty() && 2 * tallies.back().total() <= tallies[0].total()) tallies.pop_back();
  return tallies;
}

template <class Symbol>
void count_single_symbols(const Symbols<Symbol>& symbols, Tally& tally) {
  std::vector<uint32_t> values(symbols.alphabet);  // counts, and then their logarithms
  for (const Symbol symbol : symbols.text) ++values[symbol];
  values[0] = 0;
  for (uint32_t& value : values) value = value ? tally.add(value) : 0;
  tally.add_by_fold(symbols.text.data(), symbols.fold_edges, [&](Symbol s) { return values[s]; });
}

// Equal blocks begin with the same two symbols. So positions are dealt into bins by those, and each
// bin is counted apart, size after size, in a table that stays in the processor's cache. A size is
// dropped, with all longer ones, as soon as too many of its blocks are known to occur only once.
template <class Symbol>
std::vector<BlockCounts> count_blocks(const Symbols<Symbol>& symbols, BlockLimits limits) {
  const size_t length = symbols.text.size();
  if (length >> 31) throw std::length_error("too many symbols for entropy scaling");
  std::vector<Tally> tallies = start_tallies(symbols, limits.longest);
  const auto keep_if_sampled = [&](size_t n) {
    const Tally& tally = tallies[n - 1];
    if (double(tally.singles()) / double(tally.total()) > limits.most_unseen) tallies.resize(n - 1);
  };
  if (tallies.empty()) return {};
  count_single_symbols(symbols, tallies[0]);
  keep_if_sampled(1);

  const Symbol* const text = symbols.text.data();
  const size_t n_bins = std::clamp<size_t>(length >> 12, 1, 2048);
  constexpr uint64_t kOtherFactor = 0xD6E8FEB86659FD93;  // or a bin would crowd part of its table
  const auto bin_of = [&](size_t i) {
    return ((uint64_t{text[i]} << 32 | text[i + 1]) * kOtherFactor >> 32) * n_bins >> 32;
  };
  std::vector<uint32_t> starts(n_bins + 2);
  for (size_t i = 0; i + 1 < length; ++i) ++starts[bin_of(i) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<uint32_t> positions(length);
  for (uint32_t i = 0; i + 1 < length; ++i) positions[starts[bin_of(i) + 1]++] = i;

  constexpr size_t kAhead = 8 / sizeof(Symbol);  // symbols fetched from the text at one time
  Numbering numbering;
  Buffer<uint32_t> prefixes, numbers;
  Buffer<std::array<Symbol, kAhead>> ahead;
  // Small bins are the richest in single blocks, so with them first the sizes are dropped sooner.
  std::vector<size_t> bins(n_bins);
  std::iota(bins.begin(), bins.end(), size_t{0});
  std::ranges::sort(bins, {}, [&](size_t bin) { return starts[bin + 1] - starts[bin]; });
  for (const size_t bin : bins) {
    if (tallies.size() < 2) break;
    const std::span<const uint32_t> own(&positions[starts[bin]], starts[bin + 1] - starts[bin]);
    if (own.empty()) continue;
    FoldEdges edges;
    for (size_t f = 0; f <= kFolds; ++f) {
      edges[f] =
          static_cast<size_t>(std::ranges::lower_bound(own, symbols.fold_edges[f]) - own.begin());
    }
    prefixes.resize(own.size()), numbers.resize(own.size()), ahead.resize(own.size());
    for (size_t n = 1, expected = 0; n <= tallies.size(); ++n) {
      const size_t place = (n - 1) % kAhead;
      if (place == 0) {  // the buffers' slack covers what is read past either's end
        for (size_t i = 0; i < own.size(); ++i) {
          prefetch(text + own.data()[i + 48] + n - 1);
          ahead[i] = load<std::array<Symbol, kAhead>>(text + own[i] + n - 1);
        }
      }
      const auto last = [symbol = ahead.data(), place](size_t i) { return symbol[i][place]; };
      if (n == 1) {
        for (size_t i = 0; i < own.size(); ++i) prefixes[i] = last(i);
        continue;
      }
      numbering.number({prefixes.data(), own.size()}, last, expected, numbers.data());
      numbering.enter_in(tallies[n - 1]);
      tallies[n - 1].add_by_fold(numbers.data(), edges,
                                 [&](uint32_t k) { return numbering.log_count(k); });
      expected = 3 * numbering.distinct();
      std::swap(prefixes, numbers);
      keep_if_sampled(n);
    }
  }
  std::vector<BlockCounts> result;
  for (const Tally& tally : tallies) result.push_back(tally.finish());
  return result;
}

template <class Symbol>
void write_symbols(const Symbols<Symbol>& symbols, SortedNgrams::Writer& writer) {
  if (symbols.alphabet > writer.table().alphabet()) throw std::out_of_range("an unknown symbol");
  for (uint32_t fold = 0; fold < kFolds; ++fold) {
    for (size_t i = symbols.fold_edges[fold]; i < symbols.fold_edges[fold + 1]; ++i) {
      const Symbol* next = &symbols.text[i];
      if (*next == 0) continue;
      writer.add(SortedNgrams::any_part(*next), fold, [&](size_t) {
        const Symbol symbol = *next;
        next += symbol != 0;
        return symbol;
      });
    }
  }
}

void check(const Sample& sample, BlockLimits limits) {
  sample.check();
  if (limits.longest > 32) throw std::invalid_argument("blocks have at most 32 symbols");
}

}  // namespace

std::vector<BlockCounts> count_token_blocks(const Sample& sample, BlockLimits limits) {
  check(sample, limits);
  return count_blocks(token_symbols(sample), limits);
}

Speller::Speller(const Strings& spellings, bool letters)
    : begins_(spellings.begins.begin(), spellings.begins.end()),
      ends_(spellings.ends.begin(), spellings.ends.end()),
      letters_(letters),
      numbers_(256) {
  spellings.check();
  data_.append(spellings.data.data(), spellings.data.size());  // for the slack past its end
  std::iota(numbers_.begin(), numbers_.end(), uint16_t{1});
}

Symbols<uint16_t> Speller::spell(const Sample& sample) {
  sample.check();
  if (begins_.size() != sample.n_types) throw std::invalid_argument("a type has no spelling");
  Symbols<uint16_t> symbols;
  Buffer<uint8_t> bytes;
  sample.each_stretch([&](size_t begin, size_t end, size_t passage_end, uint32_t fold) {
    for (const uint32_t rank : sample.passages.ranks.subspan(begin, end - begin)) {
      const ByteView spelling(data_.data() + begins_[rank],
                              static_cast<size_t>(ends_[rank] - begins_[rank]));
      bytes.reserve(bytes.size() + 1);  // so that even an empty spelling has room to overrun
      copy_overrunning(spelling, bytes.extend(spelling.size()));
    }
    // The last bytes may begin a character that the passage's next stretch completes.
    const size_t held_back = end == passage_end ? 0 : std::min<size_t>(3, bytes.size());
    const uint8_t *p = bytes.begin(), *const last = bytes.end();
    uint16_t* out = symbols.text.extend(bytes.size() + 3);
    while (p < last - held_back) {
      if (*p < 0x80) {
        *out++ = *p++ + 1;
      } else if (const size_t size = valid_char_size(p, last); size == 0) {
        ++p;
      } else if (!letters_) {
        for (const uint8_t* stop = p + size; p < stop;) *out++ = *p++ + 1;
      } else {
        const char32_t c = next_char(p);
        if (c >= numbers_.size()) numbers_.resize(std::bit_ceil(size_t{c} + 1));
        if (numbers_[c] == 0) numbers_[c] = static_cast<uint16_t>(alphabet_++);
        *out++ = numbers_[c];
      }
    }
    symbols.text.set_end(out);
    bytes.set_end(std::copy(p, last, bytes.begin()));
    symbols.end_stretch(fold, end == passage_end);
  });
  symbols.alphabet = alphabet_;
  return symbols;
}

void Speller::learn(const Sample& sample) {
  const std::lock_guard lock(mutex_);
  spell(sample);
}

std::vector<BlockCounts> count_spelled_blocks(const Sample& sample, Speller& speller,
                                              BlockLimits limits) {
  check(sample, limits);
  const Symbols<uint16_t> symbols = speller.spell(sample);
  if (speller.overflowed()) return {};
  return count_blocks(symbols, limits);
}

void write_blocks(const Sample& batch, Speller* speller, SortedNgrams::Writer& writer) {
  if (speller) return write_symbols(speller->spell(batch), writer);
  batch.check();
  write_symbols(token_symbols(batch), writer);
}

// One block of each size is open at a time. It closes at the first row that does not begin with it,
// and hands its uses to the block that is one symbol shorter.
std::vector<BlockCounts> read_blocks(const SortedNgrams& table, size_t part) {
  struct Open {
    std::array<uint64_t, kFolds> uses{};
    uint64_t total = 0;
    uint32_t folds = 0;  // a bit for each in which it has a use
  };
  std::vector<Open> open(table.n() + 1);
  std::vector<Tally> tallies(table.n());
  for (SortedNgrams::Reader row(table, part); !row.at_end();) {
    size_t n = table.n();
    while (row.symbol(n - 1) == 0) --n;
    open[n].uses[row.tag()] += row.count();
    open[n].total += row.count();
    open[n].folds |= 1u << row.tag();
    for (row.next(); n > row.shared(); --n) {
      Open &own = open[n], &shorter = open[n - 1];
      const uint32_t log_count = tallies[n - 1].add(own.total);
      shorter.total += std::exchange(own.total, 0);
      shorter.folds |= own.folds;
      for (; own.folds != 0; own.folds &= own.folds - 1) {
        const auto fold = static_cast<size_t>(std::countr_zero(own.folds));
        tallies[n - 1].add_uses(fold, own.uses[fold], log_count);
        shorter.uses[fold] += std::exchange(own.uses[fold], 0);
      }
    }
  }
  std::vector<BlockCounts> result;
  for (const Tally& tally : tallies) result.push_back(tally.finish());
  return result;
}

}  // namespace lexcount
