#include "count/counter.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

Counter::Counter(const Kernel& kernel, const Tokenizer& tokenizer, Merger& merger,
                 CounterOptions options)
    : options_(options),
      windows_(kernel, tokenizer.rule, tokenizer.literals,
               std::max<size_t>(options.window_bytes, 1)),
      encoder_(tokenizer.make_encoder(kernel)),
      cache_(kernel),
      totals_(kernel, cache_, *encoder_, merger, options.count_documents) {
  if (options.count_documents) return;
  encoder_->allow_duplicates();
  if (!options.may_keep_tokens) encoder_->allow_the_piece();
}

BatchResult Counter::count(const BatchOfText& batch) {
  BatchResult result;
  try {
    count_windows(batch, result);
  } catch (const InvalidUtf8&) {
    // Only unseen pieces are validated, which is nearly free but does not say where they stood.
    for (size_t i = 0; i < batch.strings.size(); ++i) {
      const size_t valid = valid_prefix(batch.strings[i]);
      if (valid < batch.strings[i].size()) {
        throw InvalidUtf8(static_cast<size_t>(batch.strings.begins[i]) + valid);
      }
    }
    throw;
  }
  return result;
}

void Counter::count_windows(const BatchOfText& batch, BatchResult& result) {
  const bool by_document = batch.keep_tokens || options_.count_documents;
  if (batch.keep_tokens && !options_.may_keep_tokens) {
    throw std::logic_error("this counter keeps no tokens");
  }
  const auto& ends = batch.document_ends;
  if (!ends.empty() && (!std::is_sorted(ends.begin(), ends.end()) || ends.front() < 0 ||
                        ends.back() != static_cast<int64_t>(batch.strings.size()))) {
    throw std::out_of_range("documents do not divide the strings");
  }
  const size_t documents = ends.empty() ? batch.strings.size() : ends.size();
  if (by_document) result.document_tokens.resize(documents);
  if (options_.count_documents) result.document_types.resize(documents);
  if (batch.keep_tokens && !ends.empty()) result.string_tokens.resize(batch.strings.size());
  strings_done_ = document_ = 0;
  size_t bytes = 0;
  if (batch.keep_tokens) {
    // A sequence that grew by steps would be copied from one spare block to the next.
    for (size_t i = 0; i < batch.strings.size(); ++i) bytes += batch.strings[i].size();
    const auto expected = static_cast<size_t>(tokens_a_byte_ * static_cast<double>(bytes));
    result.sequence.reserve(expected + std::min(bytes, options_.window_bytes));
  }

  windows_.start(batch.strings, batch.resumes);
  totals_.begin_batch(batch.group, batch.place);
  while (windows_.next()) {
    const auto encode = [&](Pieces unseen, TokenLists& lists) {
      encoder_->encode(windows_.text(), unseen, lists);
      for (size_t i = 0; i < unseen.count; ++i) unseen_bytes_ += unseen.ends[i] - unseen.begins[i];
    };
    if (const Pieces all = windows_.pieces(); all.count > 0) read_bytes_ += all.ends[all.count - 1];
    const auto numbers = windows_.holds_ids()
                             ? cache_.look_up_ids(windows_.text(), windows_.pieces(), encode)
                             : cache_.look_up(windows_.text(), windows_.pieces(), encode);
    if (options_.count_tokens) totals_.count(numbers);
    if (by_document) divide_among_documents(batch, numbers, result);
    make_room(false);
  }
  if (bytes > options_.window_bytes) {
    tokens_a_byte_ = static_cast<double>(result.sequence.size()) / static_cast<double>(bytes);
  }
  result.tokens = totals_.end_batch();
  if (!batch.continues) {
    totals_.end_document();
    make_room(true);
  }
}

void Counter::divide_among_documents(const BatchOfText& batch, std::span<const uint32_t> numbers,
                                     BatchResult& result) {
  if (batch.keep_tokens && encoder_->dictionary())
    report_new_types(*encoder_->dictionary(), result);
  const Pieces pieces = windows_.pieces();
  size_t done = 0;
  const auto add_until = [&](size_t end) {
    if (end == done) return;
    // The next string belongs to the first document that has not ended.
    const size_t before = document_;
    if (batch.document_ends.empty()) {
      document_ = strings_done_;
    } else {
      while (static_cast<size_t>(batch.document_ends[document_]) <= strings_done_) ++document_;
    }
    if (document_ != before) totals_.end_document();
    add_to_document(batch, numbers.subspan(done, end - done), result);
    done = end;
  };
  for (const uint32_t string_end : windows_.string_ends()) {
    size_t end = done;
    while (end + 16 <= pieces.count && pieces.begins[end + 15] < string_end) end += 16;
    while (end < pieces.count && pieces.begins[end] < string_end) ++end;
    add_until(end);
    ++strings_done_;
  }
  add_until(pieces.count);
  // A batch that continues with a document of no tokens so far must not carry on the one before.
  if (strings_done_ == batch.strings.size() && document_ + 1 < result.document_tokens.size()) {
    totals_.end_document();
  }
}

void Counter::add_to_document(const BatchOfText& batch, std::span<const uint32_t> numbers,
                              BatchResult& result) {
  tokens_.clear();
  Buffer<uint32_t>& out = batch.keep_tokens ? result.sequence : tokens_;
  const size_t before = out.size();
  cache_.expand(numbers, out);
  const std::span<uint32_t> tokens(out.data() + before, out.end());
  result.document_tokens[document_] += static_cast<int64_t>(tokens.size());
  if (options_.count_documents) {
    result.document_types[document_] += static_cast<int64_t>(totals_.count_in_document(tokens));
  }
  if (!batch.keep_tokens) return;
  if (!result.string_tokens.empty())
    result.string_tokens[strings_done_] += static_cast<int64_t>(tokens.size());
  if (const uint32_t first = first_code_) {
    for (uint32_t& token : tokens) token += first;
  }
}

void Counter::report_new_types(const KeyTable& dictionary, BatchResult& result) {
  if (dictionary.limit() > UINT32_MAX - first_code_) {
    throw BadInput("too many types to keep in order in one pass; count it with a checkpoint");
  }
  for (; reported_ < dictionary.limit(); ++reported_) {
    const ByteView spelling = dictionary[reported_];
    copy_overrunning(spelling, result.new_spellings.extend(spelling.size()));
    result.new_sizes.push_back(static_cast<uint32_t>(spelling.size()));
  }
}

// The tables are only caches: when they are full, their counts move on and they start afresh.
void Counter::make_room(bool between_documents) {
  // Types that are in use by a document's tally cannot be renumbered.
  const bool has_dictionary = encoder_->dictionary() != nullptr;
  const bool keep_types = has_dictionary && options_.count_documents && !between_documents;
  const size_t for_types = encoder_->bytes() + (has_dictionary ? totals_.type_bytes() : 0);
  const size_t for_pieces = cache_.bytes() + totals_.piece_bytes();
  // Where pieces hardly recur, as Unigram's do not in Chinese, a larger cache only costs new pages.
  const bool in_vain =
      !has_dictionary && for_pieces > size_t{2} << 20 && unseen_bytes_ > read_bytes_ / 10 * 9;
  if (!in_vain && for_pieces + (keep_types ? 0 : for_types) <= options_.cache_bytes) return;
  read_bytes_ = unseen_bytes_ = 0;

  if (has_dictionary && !keep_types) {
    totals_.forget_types();
    first_code_ += std::exchange(reported_, 0);
  } else {
    totals_.forget_pieces();
  }
  cache_.clear();
  if (!keep_types) encoder_->forget();
}

}  // namespace lexcount
