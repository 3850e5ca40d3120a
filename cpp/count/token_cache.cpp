#include "count/token_cache.hpp"

#include <algorithm>
#include <type_traits>

namespace lexcount {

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
