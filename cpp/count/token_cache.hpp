// Remembers the tokens of each distinct piece, so that it is tokenised once.
#pragma once

#include <cstdint>
#include <span>

#include "count/key_table.hpp"

namespace lexcount {

// Lists of tokens laid end to end. Append a list's tokens, then close it.
struct TokenLists {
  Buffer<uint32_t> tokens;
  Buffer<uint32_t> bounds{2};  // list n is tokens[bounds[n]:bounds[n + 1]]; list 0 is empty

  // The list may be read eight tokens past its end.
  void append(std::span<const uint32_t> list) {
    copy_overrunning({reinterpret_cast<const uint8_t*>(list.data()), list.size_bytes()},
                     reinterpret_cast<uint8_t*>(tokens.extend(list.size())));
  }
  void close() { close_at(tokens.size()); }
  void close_at(size_t end) { bounds.push_back(static_cast<uint32_t>(end)); }
  void clear() {
    tokens.clear();
    bounds.resize(2);
  }
  uint32_t length(uint32_t n) const { return bounds[n + 1] - bounds[n]; }
  std::span<const uint32_t> operator[](uint32_t n) const {
    return {tokens.data() + bounds[n], length(n)};
  }

  // Appends the numbered lists to `out`.
  void expand(std::span<const uint32_t> numbers, Buffer<uint32_t>& out) const {
    constexpr uint32_t kUsual = 4;  // copied whatever the length, which spares a branch
    constexpr size_t kAhead = 24;   // a rare piece's bounds and tokens both miss the cache
    out.reserve(out.size() + kUsual * numbers.size());
    uint32_t* end = out.end();
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (i + 2 * kAhead < numbers.size()) {
        prefetch(&bounds[numbers[i + 2 * kAhead]]);
        prefetch(&tokens[bounds[numbers[i + kAhead]]]);
      }
      const std::span<const uint32_t> list = (*this)[numbers[i]];
      if (list.size() <= kUsual) [[likely]] {
        std::memcpy(end, list.data(), kUsual * sizeof(uint32_t));
      } else {
        out.set_end(end);
        out.reserve(out.size() + list.size() + kUsual * (numbers.size() - i));
        end = out.end();
        std::copy(list.begin(), list.end(), end);
      }
      end += list.size();
    }
    out.set_end(end);
  }
};

class TokenCache {
 public:
  explicit TokenCache(const Kernel& kernel) : kernel_(kernel), keys_(kernel) {
    lists_.tokens.reserve(1);
  }

  // The number of each piece's list, valid until the next call. `encode(pieces, lists)` adds a
  // list for each piece not seen before.
  template <class Encode>
  std::span<const uint32_t> look_up(const uint8_t* text, Pieces pieces, Encode encode) {
    number(text, pieces);
    if (keys_.added().count > 0) encode(keys_.added(), lists_);
    return {numbers_.data(), pieces.count};
  }

  // The same where each piece is an id of four bytes. A model's ids are small enough to index an
  // array, which is several times as fast as hashing them.
  template <class Encode>
  std::span<const uint32_t> look_up_ids(const uint8_t* text, Pieces pieces, Encode encode) {
    const auto id_at = [&](size_t i) { return load<uint32_t>(text + pieces.begins[i]); };
    id_numbers_.resize(pieces.count);
    missed_.clear();
    uint32_t* const numbers = id_numbers_.data();
    const std::span<const uint32_t> by_id(by_id_.data(), by_id_.size());
    for (size_t i = 0; i < pieces.count; ++i) {
      const uint32_t id = id_at(i);
      numbers[i] = id < by_id.size() ? by_id[id] : 0;
      if (numbers[i] == 0) missed_.add(pieces.begins[i], pieces.ends[i]);
    }
    const std::span<const uint32_t> found = look_up(text, missed_, encode);
    for (size_t i = 0, done = 0; done < found.size(); ++i) {
      if (numbers[i] != 0) continue;
      numbers[i] = found[done++];
      if (id_at(i) >= kMostIndexedIds) continue;
      while (by_id_.size() <= id_at(i)) by_id_.push_back(0);
      by_id_[id_at(i)] = numbers[i];
    }
    return {numbers, pieces.count};
  }

  // As the lists' own `expand`, for many numbers. It keeps each short list in one place with its
  // length, which spares a read that would often miss the cache.
  void expand(std::span<const uint32_t> numbers, Buffer<uint32_t>& out);

  const TokenLists& lists() const { return lists_; }
  ByteView piece(uint32_t number) const { return keys_[number]; }
  const void* address_of_piece(uint32_t number) const { return keys_.address_of(number); }
  uint32_t limit() const { return keys_.limit(); }
  size_t bytes() const {
    return keys_.bytes() + by_id_.bytes() + heads_.bytes() + lists_.tokens.bytes() +
           lists_.bounds.bytes();
  }
  void clear() {
    keys_.clear();
    lists_.clear();
    by_id_.clear();
    heads_.clear();
    short_keys_.assign_zeros(short_keys_.size());
  }

 private:
  static constexpr uint32_t kMostIndexedIds = 1 << 18;

  struct Head {
    uint32_t tokens[3], length;
  };

  void number(const uint8_t* text, Pieces pieces);

  const Kernel& kernel_;
  KeyTable keys_;
  Buffer<ShortKey> short_keys_;  // nine in ten pieces of English get no further than these
  Buffer<uint32_t> passed_, passed_begins_, passed_ends_, passed_numbers_;  // the others
  Buffer<Head> heads_;
  TokenLists lists_;
  Buffer<uint32_t> numbers_;
  Buffer<uint32_t> by_id_, id_numbers_;  // the number of each small id, or 0; and of a call's ids
  PieceList missed_;
};

}  // namespace lexcount
