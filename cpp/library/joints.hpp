// Places where a library's tokenizer never joins the text on either side.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "support/bits.hpp"

namespace lexcount {

// A joint lies before a separator that follows a solid character: one that no normaliser drops or
// turns into white space. Some tokenizers rule out certain bytes before or after the separator.
class Joints {
 public:
  Joints(std::string_view separators, std::string_view not_after, std::string_view not_before);

  // The first joint at or after `from`. The text may be invalid.
  std::optional<size_t> find(ByteView text, size_t from) const;

  // Calls `found(offset)` for each. May read 8 bytes past the text.
  template <class Found>
  void for_each(ByteView text, Found found) const {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    for (size_t word = 1; word + 1 < text.size(); word += 8) {
      // Separators are below '!', and a byte that is not carries into its top bit.
      const auto bytes = load<uint64_t>(&text[word]);
      uint64_t low = ~(((bytes & 0x7F * kEachByte) + 0x5F * kEachByte) | bytes) & 0x80 * kEachByte;
      for (; low; low &= low - 1) {
        const size_t at = word + static_cast<size_t>(std::countr_zero(low)) / 8;
        if (at + 1 < text.size() && is_joint(text, at)) found(at);
      }
    }
  }

 private:
  bool is_joint(ByteView text, size_t at) const {
    return separates_[text[at]] && may_precede_[text[at - 1]] && may_follow_[text[at + 1]] &&
           (text[at - 1] < 0x80 || ends_solid(text.first(at)));
  }
  static bool ends_solid(ByteView text);

  std::array<bool, 256> separates_{}, may_precede_{}, may_follow_{};
};

}  // namespace lexcount
