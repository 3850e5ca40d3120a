// Word boundaries in scripts that are written without spaces, from ICU's dictionaries.
#pragma once

#include <cstdint>

#include "simd/kernel.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// ICU's ubrk_open, ubrk_setText, ubrk_next and ubrk_close. They come from the library that icu4py
// ships, so that building needs no ICU and splitting needs no interpreter.
struct Icu {
  void* (*open)(int kind, const char* locale, const char16_t* text, int32_t size, int* status);
  void (*set_text)(void* iterator, const char16_t* text, int32_t size, int* status);
  int32_t (*next)(void* iterator);
  void (*close)(void* iterator);
};

// Each thread needs its own.
class DictionaryBreaks {
 public:
  explicit DictionaryBreaks(const Icu& icu);
  DictionaryBreaks(const DictionaryBreaks&) = delete;
  ~DictionaryBreaks() { icu_.close(iterator_); }

  // The offsets at which each part of each run ends, in order. The runs are valid UTF-8. A break
  // with no unspaced letter on either side is left out, so that "2x²" is as whole as elsewhere.
  // So is one before a mark, which can open no word.
  const Buffer<uint32_t>& find(const uint8_t* text, Pieces runs);

 private:
  void start(const char16_t* text, size_t size);
  void add_run(const uint8_t* text, uint32_t begin, uint32_t end);
  void add_unit(char16_t unit, uint32_t break_offset);

  Icu icu_;
  void* iterator_;
  Buffer<char16_t> units_;
  Buffer<uint32_t> offsets_;  // for each unit: where a break before it falls, or 0 if none may
  Buffer<uint32_t> breaks_;
};

}  // namespace lexcount
