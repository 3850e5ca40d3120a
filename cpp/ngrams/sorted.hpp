// A table of n-grams in sorted order, on disk, for the laws that read every token of a corpus.
//
// Those laws need what a table in rank order cannot give: all the n-grams that begin alike, side by
// side, and each one's count in every fold. So this is an external sort. Threads write sorted runs,
// and the runs are merged. The first symbol puts a row in one of sixteen parts, which threads merge
// and read apart.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

class SortedNgrams {
 public:
  static constexpr size_t kPartBits = 4, kParts = size_t{1} << kPartBits;
  static constexpr size_t kTagBits = 5, kLongest = 12;
  class Writer;
  class Reader;

  // Rows have `n` symbols below `alphabet`, and a tag, such as their fold. `descriptor` is an empty
  // file. `poll` is called now and then during long work, which it may end by throwing.
  SortedNgrams(size_t n, uint64_t alphabet, int descriptor, std::function<void()> poll);

  size_t n() const { return n_; }
  uint64_t alphabet() const { return alphabet_; }
  static uint32_t any_part(uint32_t first_symbol) {
    return static_cast<uint32_t>(first_symbol * kGoldenRatio >> (64 - kPartBits));
  }

  // Must be called for a part once all writers are flushed, and before it is read.
  void merge(size_t part);

 private:
  static constexpr size_t kMostWords = kLongest / 2 + 1;
  using Key = std::array<uint64_t, kMostWords>;  // the part, the symbols and the tag, in that order

  struct Field {
    uint32_t word, shift;
  };
  struct Block {
    uint64_t offset, size;
  };
  using Run = std::vector<Block>;
  class RunWriter;

  size_t n_, n_words_;
  uint64_t alphabet_, symbol_mask_;
  uint32_t part_shift_;
  std::array<Field, kLongest> fields_{};
  uint8_t symbols_above_[kMostWords][64] = {};  // how many symbols come wholly before each bit
  int descriptor_;
  std::function<void()> poll_;
  std::atomic<uint64_t> file_size_ = 0;
  std::mutex mutex_;
  std::array<std::vector<Run>, kParts> runs_;
};

// One thread's rows on their way to the table. It takes about `bytes` of memory.
class SortedNgrams::Writer {
 public:
  Writer(SortedNgrams& table, size_t bytes);

  const SortedNgrams& table() const { return table_; }

  // `symbol(i)` is called for each i in turn.
  template <class Symbol>
  void add(uint32_t part, uint32_t tag, Symbol symbol) {
    if (keys_.size() >= most_words_) flush();
    uint64_t* const key = keys_.extend(table_.n_words_);
    uint64_t word = uint64_t{part} << table_.part_shift_;
    uint32_t at = 0;
    for (size_t i = 0; i < table_.n_; ++i) {
      const Field field = table_.fields_[i];
      if (field.word != at) key[at++] = std::exchange(word, 0);
      word |= uint64_t{symbol(i)} << field.shift;
    }
    if (at + 1 < table_.n_words_) key[at++] = std::exchange(word, 0);
    key[at] = word | tag;
  }
  void flush();

 private:
  SortedNgrams& table_;
  size_t most_words_;
  Buffer<uint64_t> keys_, spare_;
};

// The distinct rows of one part, by their symbols and then by their tag.
class SortedNgrams::Reader {
 public:
  Reader(const SortedNgrams& table, size_t part);

  bool at_end() const { return count_ == 0; }
  void next();

  uint32_t symbol(size_t i) const {
    const Field field = table_.fields_[i];
    return static_cast<uint32_t>(key_[field.word] >> field.shift & table_.symbol_mask_);
  }
  uint32_t tag() const { return key_[table_.n_words_ - 1] & ((1u << kTagBits) - 1); }
  uint64_t count() const { return count_; }
  // How many leading symbols the row above has too; 0 in the first row and at the end.
  size_t shared() const { return shared_; }

 private:
  friend SortedNgrams;
  Reader(const SortedNgrams& table, const Run& run);

  const SortedNgrams& table_;
  std::span<const Block> unread_;
  std::vector<uint8_t> block_;
  size_t at_ = 0, shared_ = 0;
  Key key_{};
  uint64_t count_ = 0;
};

}  // namespace lexcount
