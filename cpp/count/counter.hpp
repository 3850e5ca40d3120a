// One thread's pass over batches of text: cut, look up, count.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "count/totals.hpp"
#include "split/windows.hpp"

namespace lexcount {

struct CounterOptions {
  size_t cache_bytes = size_t{64} << 20;
  size_t window_bytes = size_t{32} << 10;
  bool count_documents = false;  // each document's types, and each type's documents
  bool count_tokens = true;      // false where only the sequence is wanted
  bool may_keep_tokens = true;   // false where no batch will ask for its sequence
};

struct BatchOfText {
  Strings strings;
  // How many strings precede the end of each document. If empty, each string is a document.
  std::span<const int64_t> document_ends;
  bool continues = false;  // this counter's next batch goes on with the last document
  uint32_t group = 0;
  Place place;
  bool keep_tokens = false;
  bool resumes = false;  // the first string opens at a cut, and not at the start of a text
};

struct BatchResult {
  uint64_t tokens = 0;
  Buffer<uint32_t> sequence;  // with keep_tokens: model ids, or codes of types
  // A counter gives its types codes from 0, and a type may get several over time. With keep_tokens
  // these are the spellings of the codes that it has not yet reported, and the size of each.
  Buffer<uint8_t> new_spellings;
  Buffer<uint32_t> new_sizes;
  std::vector<int64_t> document_tokens;  // with keep_tokens or count_documents
  std::vector<int64_t> string_tokens;    // with keep_tokens, if documents have several strings
  std::vector<int64_t> document_types;   // with count_documents
};

class Counter {
 public:
  Counter(const Kernel& kernel, const Tokenizer& tokenizer, Merger& merger, CounterOptions options);

  // Throws InvalidUtf8, with an offset in the batch's data, or BadInput. The counter is then spent.
  BatchResult count(const BatchOfText& batch);

  // Hands everything to the merger.
  void flush() { totals_.flush(); }

 private:
  void count_windows(const BatchOfText& batch, BatchResult& result);
  void divide_among_documents(const BatchOfText& batch, std::span<const uint32_t> numbers,
                              BatchResult& result);
  void add_to_document(const BatchOfText& batch, std::span<const uint32_t> numbers,
                       BatchResult& result);
  void report_new_types(const KeyTable& dictionary, BatchResult& result);
  void make_room(bool between_documents);

  CounterOptions options_;
  Windows windows_;
  std::unique_ptr<Encoder> encoder_;
  TokenCache cache_;
  Totals totals_;

  Buffer<uint32_t> tokens_;
  double tokens_a_byte_ = 0;  // in the last large batch whose tokens were kept
  // The code of the dictionary's number 0, and how many of its numbers have been reported.
  uint32_t first_code_ = 0, reported_ = 0;
  size_t strings_done_ = 0, document_ = 0;
  size_t read_bytes_ = 0, unseen_bytes_ = 0;  // since the cache was last emptied
};

}  // namespace lexcount
