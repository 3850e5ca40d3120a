// Which neighbouring characters one vocabulary lets text be cut between.
#pragma once

#include <array>
#include <cstdint>

#include "support/bits.hpp"

namespace lexcount {

// It knows the character on the left by its last two bytes, and that on the right by the class of
// its first byte. So it forbids some cuts that it need not, which costs only time.
class CutFilter {
 public:
  // A set of classes of the character on the right.
  using Classes = uint16_t;
  static constexpr Classes kAll = 0xFFFF;
  static Classes class_of(char32_t right);

  // Allows cuts only before these.
  explicit CutFilter(Classes allowed);

  void forbid(char32_t left, Classes right);
  bool allows(char32_t left, char32_t right) const;

  // The same at a place in some text, which is read from two bytes before.
  bool allows_at(const uint8_t* right) const {
    return after_[load<uint16_t>(right - 2)] & classes_[*right];
  }

 private:
  std::array<Classes, 256> classes_;
  std::array<Classes, 1 << 16> after_;
};

}  // namespace lexcount
