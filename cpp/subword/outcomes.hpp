// What a normaliser makes of each character alone, which for most text is all there is to know.
#pragma once

#include <numeric>
#include <vector>

#include "subword/splitter.hpp"

namespace lexcount {

class Outcomes {
 public:
  static constexpr char32_t kLimit = 0x10000;  // the characters of up to three bytes

  // At first each character stays as it is.
  Outcomes() : table_(kLimit) { std::iota(table_.begin(), table_.end(), 0); }

  // Such a character needs the normaliser itself, as does one that gives too much.
  void unset(char32_t c) { table_[c] = kUnset; }
  void set(char32_t c, std::span<const char32_t> values) {
    if (values.size() == 1) {
      table_[c] = values[0];
    } else if (Several several{{}, uint32_t(values.size())}; values.size() <= kMost) {
      std::ranges::copy(values, several.values);
      table_[c] = kFirstSeveral + static_cast<uint32_t>(several_.size());
      several_.push_back(several);
    } else {
      unset(c);
    }
  }

  // Appends nothing and returns false if some character needs the normaliser. Throws InvalidUtf8.
  bool append(ByteView text, Characters& out) const {
    out.reserve(out.size() + kMost * text.size());
    const uint32_t* const table = table_.data();
    char32_t* written = out.end();
    for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
      const char32_t c = checked_char(p, end);
      const uint32_t outcome = c < kLimit ? table[c] : kUnset;
      if (outcome < kUnset) [[likely]] {
        *written++ = outcome;
        continue;
      }
      if (outcome == kUnset) return false;
      const Several& several = several_[outcome - kFirstSeveral];
      std::memcpy(written, &several, sizeof several);
      written += several.size;
    }
    out.set_end(written);
    return true;
  }

 private:
  static constexpr uint32_t kMost = 3, kUnset = 1u << 31, kFirstSeveral = kUnset + 1;
  struct Several {
    char32_t values[kMost];
    uint32_t size;
  };

  // The one value that a character gives, or kUnset, or where to find none or several.
  std::vector<uint32_t> table_;
  std::vector<Several> several_;
};

}  // namespace lexcount
