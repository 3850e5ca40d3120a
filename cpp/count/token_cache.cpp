#include "count/token_cache.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace lexcount {

void TokenCache::number(const uint8_t* text, Pieces pieces) {
  constexpr size_t kWorthATable = 2048;
  constexpr uint32_t kMostNumbers = 1u << (32 - ShortKey::kSizeBits);
  numbers_.resize(pieces.count);
  uint32_t* const numbers = numbers_.data();
  if ((short_keys_.empty() && pieces.count < kWorthATable) ||
      keys_.limit() + pieces.count >= kMostNumbers) {
    return keys_.intern(text, pieces, numbers);
  }

  short_keys_.resize(ShortKey::kSpareSlot + 1);
  ShortKey* const table = short_keys_.data();
  passed_.reserve(pieces.count);
  const uint32_t* const passed = passed_.data();
  const size_t count = kernel_.find_short(table, text, pieces, numbers, passed_.data());
  for (auto* column : {&passed_begins_, &passed_ends_, &passed_numbers_}) column->reserve(count);
  uint32_t *const begins = passed_begins_.data(), *const ends = passed_ends_.data();
  for (size_t i = 0; i < count; ++i) {
    begins[i] = pieces.begins[passed[i]], ends[i] = pieces.ends[passed[i]];
  }
  uint32_t* const found = passed_numbers_.data();
  keys_.intern(text, {begins, ends, count}, found);

  // The latest piece takes the slot, so that the table follows a change of language.
  for (size_t i = 0; i < count; ++i) {
    const uint32_t size = std::min(ends[i] - begins[i], ShortKey::kMaxBytes + 1);
    const uint32_t slot = std::exchange(numbers[passed[i]], found[i]);
    const uint32_t fits = 0u - (size <= ShortKey::kMaxBytes);
    ShortKey& key = table[(slot & fits) | (ShortKey::kSpareSlot & ~fits)];
    const uint8_t *const bytes = text + begins[i], *const keep =
                                                       kKeyShapes.of_size[size].keep.bytes;
    const uint64_t head = load<uint64_t>(bytes) & load<uint64_t>(keep);
    const uint32_t tail = load<uint32_t>(bytes + 8) & load<uint32_t>(keep + 8);
    std::memcpy(key.bytes, &head, sizeof head);
    std::memcpy(key.bytes + 8, &tail, sizeof tail);
    key.number_and_size = found[i] << ShortKey::kSizeBits | size;
  }
}

void TokenCache::expand(std::span<const uint32_t> numbers, Buffer<uint32_t>& out) {
  constexpr size_t kUsual = std::extent_v<decltype(Head::tokens)>, kAhead = 64;
  const size_t known = heads_.size();
  heads_.resize(lists_.bounds.size() - 1);
  for (auto n = static_cast<uint32_t>(known); n < heads_.size(); ++n) {
    heads_[n] = load<Head>(lists_[n].data());
    heads_[n].length = lists_.length(n);
  }

  out.reserve(out.size() + kUsual * numbers.size());
  const Head* const heads = heads_.data();
  uint32_t* end = out.end();
  const auto add_long = [&](uint32_t number, size_t left) {
    const std::span<const uint32_t> list = lists_[number];
    out.set_end(end);
    out.reserve(out.size() + list.size() + kUsual * left);
    end = out.end();
    copy_overrunning({reinterpret_cast<const uint8_t*>(list.data()), list.size_bytes()},
                     reinterpret_cast<uint8_t*>(end));
  };
  const auto add = [&](size_t i) {
    const Head* const head = heads + numbers[i];
    const uint32_t length = head->length;
    std::memcpy(end, head, sizeof *head);
    if (length > kUsual) [[unlikely]] {
      add_long(numbers[i], numbers.size() - i);
    }
    end += length;
  };
  size_t i = 0;
  for (; i + kAhead < numbers.size(); ++i) {
    prefetch(heads + numbers[i + kAhead]);
    add(i);
  }
  for (; i < numbers.size(); ++i) add(i);
  out.set_end(end);
}

}  // namespace lexcount
