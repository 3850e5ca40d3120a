// The text that word rules see, with short cuts for text that is in NFC already.
#pragma once

#include "unicode/normaliser.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

// Each thread needs its own.
class WordForm {
 public:
  explicit WordForm(FormOptions options);

  // Reads up to 16 bytes past the text. Throws InvalidUtf8.
  void append(ByteView text, Buffer<uint8_t>& out) {
    if (!append_simple(text, out)) normaliser_.append_word_form(text, options_, out);
  }

  // Whether the text is one word and its own form, of letters and digits of one or two bytes. Some
  // such words may be denied.
  bool is_finished_word(ByteView text) const {
    uint8_t finished = is_continuation(text[0]) ? 0 : neighbours_[text.back()];
    for (size_t i = 1; i < text.size(); ++i) finished &= neighbours_[load<uint16_t>(&text[i - 1])];
    return finished;
  }

 private:
  bool append_simple(ByteView text, Buffer<uint8_t>& out) const;

  FormOptions options_;
  const uint16_t* two_byte_forms_;
  const uint8_t* neighbours_;
  Normaliser normaliser_;
};

}  // namespace lexcount
