// Many strings in one block of memory, as Arrow and NumPy hold them.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "support/bits.hpp"

namespace lexcount {

// String i is data[begins[i]:ends[i]].
struct Strings {
  ByteView data;
  std::span<const int64_t> begins, ends;

  size_t size() const { return begins.size(); }
  ByteView operator[](size_t i) const { return {data.data() + begins[i], data.data() + ends[i]}; }

  void check() const {
    bool valid = begins.size() == ends.size();
    for (size_t i = 0; valid && i < size(); ++i) {
      valid =
          0 <= begins[i] && begins[i] <= ends[i] && ends[i] <= static_cast<int64_t>(data.size());
    }
    if (!valid) throw std::out_of_range("string offsets lie outside their data");
  }
};

}  // namespace lexcount
