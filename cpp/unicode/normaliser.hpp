// NFC, lower case and folding.
#pragma once

#include <cstdint>
#include <vector>

#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// How a word rule sees text. Each takes NFC, drops soft hyphens and reads U+2019 as '.
struct FormOptions {
  bool keep_case = false;
  bool folds = false;   // see `folding`; İ also becomes i, with no added dot
  bool turkic = false;  // the lower case of I is ı
};

// Holds scratch space, so each thread needs its own. Both methods append to `out`, and throw
// InvalidUtf8.
class Normaliser {
 public:
  void append_nfc(ByteView text, Buffer<uint8_t>& out);
  void append_word_form(ByteView text, FormOptions options, Buffer<uint8_t>& out);

 private:
  template <bool kTidies>
  unsigned decode(ByteView text);
  unsigned fold();
  void fold_inner_apostrophes();
  unsigned lower(FormOptions options);
  bool ends_word(size_t sigma) const;
  void decompose(char32_t c);
  void recompose(bool i_takes_dot = false);
  void write(Buffer<uint8_t>& out);

  Buffer<char32_t> chars_, other_;
};

}  // namespace lexcount
