// The text that word rules see, with short cuts for text that is in NFC already.
#pragma once

#include "unicode/normaliser.hpp"

namespace lexcount {

// Each thread needs its own.
class WordForm {
 public:
  explicit WordForm(FormOptions options);

  // Reads up to 16 bytes past the text. Throws InvalidUtf8.
  void append(ByteView text, Buffer<uint8_t>& out) {
    if (!append_simple(text, out)) normaliser_.append_word_form(text, options_, out);
  }

 private:
  bool append_simple(ByteView text, Buffer<uint8_t>& out) const;

  FormOptions options_;
  const uint16_t* two_byte_forms_;
  Normaliser normaliser_;
};

}  // namespace lexcount
