// A value for each character, in pages, so that a sparse table stays small.
#pragma once

#include <cstdint>
#include <vector>

namespace lexcount {

constexpr char32_t kLastCharacter = 0x10FFFF;

template <class T>
class CharacterTable {
 public:
  // Zero unless it was set, also for values past the last character.
  const T& operator[](char32_t c) const {
    return values_[pages_[c <= kLastCharacter ? c / kPage : kPages] + c % kPage];
  }

  // Not past the last character.
  T& at(char32_t c) {
    uint32_t& page = pages_[c / kPage];
    if (page == 0) {
      page = static_cast<uint32_t>(values_.size());
      values_.resize(values_.size() + kPage);
    }
    return values_[page + c % kPage];
  }

 private:
  static constexpr uint32_t kPage = 256, kPages = (kLastCharacter + 1) / kPage;

  std::vector<uint32_t> pages_ = std::vector<uint32_t>(kPages + 1);
  std::vector<T> values_ = std::vector<T>(kPage);
};

}  // namespace lexcount
