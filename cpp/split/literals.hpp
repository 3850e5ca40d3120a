// A tokenizer's added tokens: strings that are matched before the text is split.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {

struct Literal {
  std::string text;
  uint32_t id;
};

class Literals {
 public:
  Literals() = default;
  explicit Literals(std::vector<Literal> literals);

  bool empty() const { return first_bytes_.empty(); }
  uint32_t id_limit() const { return id_limit_; }

  // The longest literal that the text, which is not empty, opens with.
  const Literal* at_start_of(ByteView text) const {
    return by_first_byte_[text[0]].empty() ? nullptr : longest_at_start_of(text);
  }

  // Whether these two bytes are neighbours in some literal.
  bool joins(uint8_t left, uint8_t right) const { return neighbours_[left << 8 | right]; }

  // The bounds of each leftmost, longest match in turn: begin, end, begin, end...
  void find_all(ByteView text, uint32_t base, std::vector<uint32_t>& bounds) const;

 private:
  const Literal* longest_at_start_of(ByteView text) const;

  std::array<std::vector<Literal>, 256> by_first_byte_;  // longest first
  std::vector<uint8_t> first_bytes_;
  std::bitset<1 << 16> neighbours_;
  uint32_t id_limit_ = 0;
};

}  // namespace lexcount
