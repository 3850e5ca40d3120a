// Writes n-grams out: the strings of their tokens, with a separator between them.
#pragma once

#include <string>

#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

struct NgramSpeller {
  Strings types;
  std::string separator;

  void append(std::span<const uint32_t> tokens, Buffer<uint8_t>& out) const;

  // Each `n` tokens in a row are an n-gram. Appends where each ends in `out` to `ends`.
  void append_all(std::span<const uint32_t> tokens, size_t n, Buffer<uint8_t>& out,
                  Buffer<int64_t>& ends) const;
};

}  // namespace lexcount
