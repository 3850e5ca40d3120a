// NFC and lower case.
#pragma once

#include <cstdint>
#include <vector>

#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// Holds scratch space, so each thread needs its own. Both methods append to `out`, and throw
// InvalidUtf8.
class Normaliser {
 public:
  void append_nfc(ByteView text, Buffer<uint8_t>& out);

  // The text that word rules see: soft hyphens dropped, U+2019 as ', lower case, NFC.
  void append_word_form(ByteView text, bool keep_case, Buffer<uint8_t>& out);

 private:
  template <bool kWordForm>
  unsigned decode(ByteView text);
  void lower();
  bool ends_word(size_t sigma) const;
  void decompose(char32_t c);
  void recompose();
  void write(unsigned flags, Buffer<uint8_t>& out);

  Buffer<char32_t> chars_, other_;
};

}  // namespace lexcount
