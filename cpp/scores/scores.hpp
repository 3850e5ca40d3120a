// How repetitive, ordered and diverse a text is. It reads characters, and so holds for any
// tokenizer. docs/documents.md defines the scores, and data/scores.py makes them from these sums.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

// Whole numbers, so that the sums of blocks add up to the same in any order.
struct ScoreSums {
  static constexpr int64_t kOnePair = 1 << 20;

  int64_t characters = 0, words = 0;
  int64_t runs = 0, repeated_runs = 0;
  int64_t pairs = 0, shuffled_pairs = 0;  // kinds of them, each counted as kOnePair
  int64_t early_types = 0, late_types = 0;
};

// Finds equal keys with no branch on them, which a hash table with probing would mispredict.
class Matcher {
 public:
  // The index of the first key that equals each key. It lasts until the next call.
  std::span<const uint32_t> firsts(std::span<const uint64_t> keys);
  size_t count_distinct(std::span<const uint64_t> keys);
  // How many equal an earlier key, where few do. The keys must be hashes, and are overwritten.
  size_t count_repeats(std::span<uint64_t> keys);

 private:
  template <class Settle>
  void match(std::span<const uint64_t> keys, Settle settle);

  Buffer<uint32_t> slots_, waiting_, firsts_;
  Buffer<uint64_t> filter_, doubtful_;
};

class Scorer {
 public:
  // A longer document is scored in blocks of `block_bytes`, each by itself, to bound the memory.
  explicit Scorer(size_t block_bytes);

  // The sums of each document that ends here. `document_ends` is as in count/counter.hpp. With
  // `continues` the last goes on in the next call, whose first string `resumes` it or follows it.
  std::vector<ScoreSums> score(const Strings& strings, std::span<const int64_t> document_ends,
                               bool resumes, bool continues);

 private:
  void add_text(ByteView text);
  void add_block(ByteView text);
  void add_repetition(ByteView text, size_t n_characters);
  void add_order(std::span<const uint64_t> starts, std::span<uint64_t> ends);

  size_t block_bytes_;
  Buffer<uint8_t> pending_;  // the open document's last block so far
  bool has_string_ = false;
  ScoreSums sums_;

  Matcher matcher_;
  Buffer<uint64_t> symbols_, starts_, ends_;
  Buffer<uint32_t> tally_, class_of_count_, start_classes_, end_classes_;
  std::vector<double> weights_;
};

}  // namespace lexcount
