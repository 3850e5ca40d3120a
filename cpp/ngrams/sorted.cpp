#include "ngrams/sorted.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

#include "merge/records.hpp"
#include "platform/scratch_file.hpp"

namespace lexcount {
namespace {

constexpr size_t kBlockBytes = 64 << 10, kBlocksAPoll = 64, kRunsAtOnce = 64;

// A radix sort from the highest bit in which the keys differ. They end up in `keys`, or with `move`
// in `spare`, so that the levels can hand them back and forth.
template <size_t kWords>
void sort_keys(std::array<uint64_t, kWords>* keys, std::array<uint64_t, kWords>* spare, size_t size,
               size_t word, bool move) {
  uint64_t differing = 0;
  while (size > 24 && word < kWords) {
    for (size_t i = 1; i < size; ++i) differing |= keys[i][word] ^ keys[0][word];
    if (differing != 0) break;
    ++word;
  }
  if (differing == 0) {  // few keys, or all the same
    auto* const sorted = move ? spare : keys;
    for (size_t i = 0, j; i < size; ++i) {
      const auto key = keys[i];
      for (j = i; j > 0 && key < sorted[j - 1]; --j) sorted[j] = sorted[j - 1];
      sorted[j] = key;
    }
    return;
  }
  constexpr int kMostBits = 10;
  const int bits = std::min(static_cast<int>(std::bit_width(size)), kMostBits);
  const int shift = std::max(static_cast<int>(std::bit_width(differing)) - bits, 0);
  const size_t n_digits = size_t{1} << bits;
  const auto digit = [=](size_t i) { return keys[i][word] >> shift & (n_digits - 1); };
  uint32_t starts[(1 << kMostBits) + 2];
  std::fill_n(starts, n_digits + 2, 0);
  for (size_t i = 0; i < size; ++i) ++starts[digit(i) + 2];
  std::partial_sum(starts, starts + n_digits + 2, starts);
  for (size_t i = 0; i < size; ++i) spare[starts[digit(i) + 1]++] = keys[i];
  for (size_t d = 0; d < n_digits; ++d) {
    const size_t start = starts[d], own = starts[d + 1] - start;
    if (own > 0) sort_keys(spare + start, keys + start, own, word, !move);
  }
}

template <size_t kWords>
void sort_keys(uint64_t* keys, uint64_t* spare, size_t size, size_t n_words) {
  if constexpr (kWords > 1) {
    if (n_words < kWords) return sort_keys<kWords - 1>(keys, spare, size, n_words);
  }
  using Row = std::array<uint64_t, kWords>;
  sort_keys(reinterpret_cast<Row*>(keys), reinterpret_cast<Row*>(spare), size, 0, false);
}

}  // namespace

// Takes keys in order, and adds up equal ones. A row is stored as varints: its words, of which the
// first that differs from the row above is a difference, and its count.
class SortedNgrams::RunWriter {
 public:
  explicit RunWriter(SortedNgrams& table) : table_(table), block_(kBlockBytes + 128) {}

  void add(const uint64_t* key, uint64_t count) {
    uint64_t differing = 0;
    for (size_t w = 0; w < table_.n_words_; ++w) differing |= key[w] ^ held_[w];
    if (differing != 0) {
      put_held();
      for (size_t w = 0; w < table_.n_words_; ++w) held_[w] = key[w];
    }
    count_ += count;
  }

  Run finish() {
    put_held();
    write_block();
    return std::move(run_);
  }

 private:
  void put_held() {
    if (count_ == 0) return;
    uint8_t* out = block_.data() + size_;
    bool same = true;
    for (size_t w = 0; w < table_.n_words_; ++w) {
      out = put_varint(held_[w] - (same ? above_[w] : 0), out);
      same &= std::exchange(above_[w], held_[w]) == held_[w];
    }
    size_ = static_cast<size_t>(put_varint(std::exchange(count_, 0), out) - block_.data());
    if (size_ >= kBlockBytes) write_block();
  }

  void write_block() {
    if (size_ == 0) return;
    run_.push_back({table_.file_size_.fetch_add(size_), size_});
    write_at(table_.descriptor_, run_.back().offset, block_.data(), std::exchange(size_, 0));
  }

  SortedNgrams& table_;
  std::vector<uint8_t> block_;
  size_t size_ = 0;
  Key held_{}, above_{};
  uint64_t count_ = 0;
  Run run_;
};

SortedNgrams::SortedNgrams(size_t n, uint64_t alphabet, int descriptor, std::function<void()> poll)
    : n_(n), alphabet_(alphabet), descriptor_(descriptor), poll_(std::move(poll)) {
  if (n - 1 >= kLongest || alphabet < 2 || (alphabet - 1) >> 32) {
    throw std::invalid_argument("no such n-grams");
  }
  const auto bits = static_cast<uint32_t>(std::bit_width(alphabet - 1));
  symbol_mask_ = (uint64_t{1} << bits) - 1;
  // No field spans two words, and a word's unused bits are its highest, which varints leave out.
  std::array<uint32_t, kMostWords + 1> used{kPartBits};
  uint32_t word = 0;
  for (size_t i = 0; i < n; ++i) {
    word += used[word] + bits > 64;
    fields_[i] = {word, used[word] += bits};
  }
  word += used[word] + kTagBits > 64;
  used[word] += kTagBits;
  n_words_ = word + 1;
  part_shift_ = used[0] - kPartBits;
  for (Field& field : std::span(fields_).first(n)) {
    field.shift = used[field.word] - field.shift;
    for (size_t w = field.word; w < n_words_; ++w) {
      for (size_t bit = 0; bit < (w == field.word ? field.shift : 64); ++bit) {
        ++symbols_above_[w][bit];
      }
    }
  }
}

void SortedNgrams::merge(size_t part) {
  std::vector<Run>& runs = runs_.at(part);
  if (runs.empty()) runs.emplace_back();
  while (runs.size() > 1) {
    const size_t n_runs = std::min(runs.size(), kRunsAtOnce);
    std::vector<Reader> readers;
    readers.reserve(n_runs);
    std::vector<Reader*> heap;
    for (size_t r = 0; r < n_runs; ++r) {
      heap.push_back(&readers.emplace_back(Reader(*this, runs[r])));
    }
    const auto before = [n_words = n_words_](const Reader* a, const Reader* b) {
      size_t w = 0;
      while (w + 1 < n_words && a->key_[w] == b->key_[w]) ++w;
      return a->key_[w] < b->key_[w];
    };
    std::ranges::sort(heap, before);
    RunWriter merged(*this);
    while (!heap.empty()) {
      merged.add(heap[0]->key_.data(), heap[0]->count_);
      heap[0]->next();
      if (heap[0]->at_end()) heap[0] = heap.back(), heap.pop_back();
      for (size_t at = 0, child; (child = 2 * at + 1) < heap.size(); at = child) {
        child += child + 1 < heap.size() && before(heap[child + 1], heap[child]);
        if (!before(heap[child], heap[at])) break;
        std::swap(heap[child], heap[at]);
      }
    }
    for (size_t r = 0; r < n_runs; ++r) {
      for (const Block block : runs[r]) discard_at(descriptor_, block.offset, block.size);
    }
    runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(n_runs));
    runs.push_back(merged.finish());
  }
}

SortedNgrams::Writer::Writer(SortedNgrams& table, size_t bytes)
    : table_(table), most_words_(std::clamp<size_t>(bytes / 16, 1, size_t{1} << 30)) {}

void SortedNgrams::Writer::flush() {
  const size_t n_words = table_.n_words_;
  spare_.resize(keys_.size());
  sort_keys<kMostWords>(keys_.data(), spare_.data(), keys_.size() / n_words, n_words);
  for (const uint64_t* key = keys_.begin(); key < keys_.end();) {
    const uint64_t part = *key >> table_.part_shift_;
    RunWriter writer(table_);
    for (; key < keys_.end() && *key >> table_.part_shift_ == part; key += n_words) {
      writer.add(key, 1);
    }
    Run run = writer.finish();
    const std::lock_guard lock(table_.mutex_);
    table_.runs_.at(part).push_back(std::move(run));
  }
  keys_.clear();
}

SortedNgrams::Reader::Reader(const SortedNgrams& table, size_t part)
    : Reader(table, table.runs_.at(part).at(0)) {
  if (table.runs_[part].size() > 1) throw std::logic_error("the part is not merged");
}

SortedNgrams::Reader::Reader(const SortedNgrams& table, const Run& run)
    : table_(table), unread_(run) {
  next();
  shared_ = 0;
}

void SortedNgrams::Reader::next() {
  if (at_ == block_.size()) [[unlikely]] {
    count_ = shared_ = 0;
    if (unread_.empty()) return;
    if (unread_.size() % kBlocksAPoll == 0) table_.poll_();
    block_.resize(unread_[0].size);
    read_at(table_.descriptor_, unread_[0].offset, block_.data(), block_.size());
    unread_ = unread_.subspan(1);
    at_ = 0;
  }
  const uint8_t* p = block_.data() + at_;
  size_t w = 0;
  while (w < table_.n_words_) {
    const uint64_t step = next_varint(p), above = key_[w];
    key_[w++] += step;
    if (step == 0) continue;
    shared_ = table_.symbols_above_[w - 1][std::bit_width(above ^ key_[w - 1]) - 1];
    break;
  }
  for (; w < table_.n_words_; ++w) key_[w] = next_varint(p);
  count_ = next_varint(p);
  at_ = static_cast<size_t>(p - block_.data());
}

}  // namespace lexcount
