// Numbers that all threads agree on, for the types of a text that is kept in order.
#pragma once

#include <mutex>

#include "count/key_table.hpp"

namespace lexcount {

class Lexicon {
 public:
  explicit Lexicon(const Kernel& kernel) : types_(kernel) {}

  // Extends `numbers`, which is indexed by a thread's own numbers, to all of its dictionary.
  void translate(const KeyTable& dictionary, Buffer<uint32_t>& numbers) {
    if (numbers.empty()) numbers.push_back(0);
    const auto known = static_cast<uint32_t>(numbers.size());
    if (known == dictionary.limit()) return;
    const std::lock_guard lock(mutex_);
    text_.clear();
    pieces_.clear();
    for (uint32_t own = known; own < dictionary.limit(); ++own) {
      const ByteView spelling = dictionary[own];
      pieces_.add(text_.size(), text_.size() + spelling.size());
      text_.append(spelling.data(), spelling.size());
    }
    types_.intern(text_.data(), pieces_, numbers.extend(pieces_.size()));
  }

  // Only once no thread is translating.
  const KeyTable& types() const { return types_; }

 private:
  std::mutex mutex_;
  KeyTable types_;
  Buffer<uint8_t> text_;
  PieceList pieces_;
};

}  // namespace lexcount
