// Places where a library's tokenizer never joins the text on either side.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "support/bits.hpp"

namespace lexcount {

// A safe cut lies before a separator that follows a visible character, which no normaliser drops or
// turns into white space. Some tokenizers rule out certain bytes before or after the separator,
// and some allow more bytes before it.
class SafeCuts {
 public:
  SafeCuts(std::string_view separators, std::string_view not_after, std::string_view not_before,
           std::string_view also_after);

  // The first cut at or after `from`. The text may be invalid.
  std::optional<size_t> find(ByteView text, size_t from) const;

  // Calls `found(offset)` for each.
  template <class Found>
  void for_each(ByteView text, Found found) const {
    for (size_t at = 1; at + 1 < text.size(); ++at) {
      if (is_cut(text, at)) found(at);
    }
  }

 private:
  bool is_cut(ByteView text, size_t at) const {
    return separates_[text[at]] && may_precede_[text[at - 1]] && may_follow_[text[at + 1]] &&
           (text[at - 1] < 0x80 || always_precedes_[text[at - 1]] || ends_visible(text.first(at)));
  }
  static bool ends_visible(ByteView text);

  std::array<bool, 256> separates_{}, may_precede_{}, may_follow_{}, always_precedes_{};
};

}  // namespace lexcount
