// Eight integers in plain C++. This is the definition of what each kernel's `IntLanes` does.
#pragma once

#include "simd/kernel.hpp"
#include "support/bits.hpp"

// GCC would unroll a loop of eight before it looks for vectors, and then not find them.
#if defined(__GNUC__) && !defined(__clang__)
#define LEXCOUNT_KEEP_LOOP _Pragma("GCC unroll 2")
#else
#define LEXCOUNT_KEEP_LOOP
#endif

namespace lexcount {
namespace {

// A comparison is signed, and gives all ones for true and zero for false.
struct IntLanes {
  uint32_t values[kLanes];

  template <class Value>
  static IntLanes each(Value value) {
    IntLanes made;
    LEXCOUNT_KEEP_LOOP
    for (uint32_t i = 0; i < kLanes; ++i) made.values[i] = static_cast<uint32_t>(value(i));
    return made;
  }
  int32_t operator[](uint32_t i) const { return static_cast<int32_t>(values[i]); }

  static IntLanes all(int32_t value) {
    return each([&](uint32_t) { return value; });
  }
  static IntLanes load(const uint32_t* from) { return lexcount::load<IntLanes>(from); }
  // Lane i of `out[k]` gets the k-th of the four integers at `base + offsets[i]`.
  static void load_transposed(const uint8_t* base, const uint32_t* offsets, IntLanes* out) {
    for (uint32_t i = 0; i < kLanes; ++i) {
      for (int k = 0; k < 4; ++k) {
        out[k].values[i] = lexcount::load<uint32_t>(base + offsets[i] + 4 * k);
      }
    }
  }
  void store(uint32_t* to) const { std::memcpy(to, values, sizeof values); }

  IntLanes operator+(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] + b.values[i]; });
  }
  IntLanes operator-(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] - b.values[i]; });
  }
  IntLanes operator*(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] * b.values[i]; });
  }
  IntLanes operator&(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] & b.values[i]; });
  }
  IntLanes operator==(IntLanes b) const {
    return each([&](uint32_t i) { return -int32_t{values[i] == b.values[i]}; });
  }
  IntLanes operator>(IntLanes b) const {
    return each([&](uint32_t i) { return -int32_t{(*this)[i] > b[i]}; });
  }
  IntLanes min(IntLanes b) const { return (*this > b).choose(b, *this); }
  template <int kBits>
  IntLanes left() const {
    return each([&](uint32_t i) { return values[i] << kBits; });
  }
  template <int kBits>
  IntLanes right() const {
    return each([&](uint32_t i) { return values[i] >> kBits; });
  }
  // Keeps so many bits of each lane. A count is a multiple of 8 from -64 to 120.
  IntLanes low_bits(IntLanes counts) const {
    return each([&](uint32_t i) {
      const int32_t n = counts[i];
      return values[i] & (((0u - (n > 0)) & 0xFF) | ((0u - (n > 8)) & 0xFFFF) |
                          ((0u - (n > 16)) & 0xFFFFFF) | (0u - (n > 24)));
    });
  }
  IntLanes running_sums() const {
    IntLanes sums = *this;
    for (uint32_t i = 1; i < kLanes; ++i) sums.values[i] += sums.values[i - 1];
    return sums;
  }
  IntLanes last() const { return all((*this)[kLanes - 1]); }

  // These are for the result of a comparison.
  IntLanes choose(IntLanes yes, IntLanes no) const {
    return each(
        [&](uint32_t i) { return (values[i] & yes.values[i]) | (~values[i] & no.values[i]); });
  }
  uint32_t bits() const {
    uint32_t found = 0;
    for (uint32_t i = 0; i < kLanes; ++i) found |= values[i] & 1u << i;
    return found;
  }
};

}  // namespace
}  // namespace lexcount
