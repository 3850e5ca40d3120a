// What a normaliser makes of each character alone, which for most text is all there is to know.
#pragma once

#include <vector>

#include "subword/splitter.hpp"

namespace lexcount {

class Outcomes {
 public:
  static constexpr char32_t kLimit = 0x10000;  // the characters of up to three bytes

  // A character that is never set, or that gives too much, needs the normaliser itself.
  void set(char32_t c, std::span<const char32_t> values) {
    if (values.size() > std::size(table_[c].values)) return;
    table_[c].size = static_cast<uint32_t>(values.size());
    std::ranges::copy(values, table_[c].values);
  }

  // Appends nothing and returns false if some character needs the normaliser. Throws InvalidUtf8.
  bool append(ByteView text, Characters& out) const {
    out.reserve(out.size() + 3 * text.size());
    const Outcome* const table = table_.data();
    char32_t* written = out.end();
    for (const uint8_t *p = text.data(), *end = p + text.size(); p < end;) {
      const char32_t c = checked_char(p, end);
      if (c >= kLimit || table[c].size == kUnset) return false;
      std::memcpy(written, &table[c], sizeof(Outcome));
      written += table[c].size;
    }
    out.set_end(written);
    return true;
  }

 private:
  static constexpr uint32_t kUnset = 4;
  struct Outcome {
    char32_t values[3];
    uint32_t size = kUnset;
  };

  std::vector<Outcome> table_ = std::vector<Outcome>(kLimit);
};

}  // namespace lexcount
