// The reference kernel: plain C++.
#include <bit>

#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/portable_key.hpp"
#include "split/cut_masks.hpp"

// GCC would unroll a loop of eight before it looks for vectors, and then not find them.
#if defined(__GNUC__) && !defined(__clang__)
#define LEXCOUNT_KEEP_LOOP _Pragma("GCC unroll 2")
#else
#define LEXCOUNT_KEEP_LOOP
#endif

namespace lexcount {
namespace {

struct Block {
  const uint8_t* bytes;

  explicit Block(const uint8_t* text) : bytes(text) {}
  Mask between(uint8_t low, uint8_t high) const {
    Mask mask = 0;
    for (int i = 0; i < 64; ++i) mask |= Mask{low <= bytes[i] && bytes[i] <= high} << i;
    return mask;
  }
  // The product gathers the low bits of eight bytes in its top byte.
  Mask plane(int bit) const {
    Mask mask = 0;
    for (int i = 0; i < 64; i += 8) {
      const uint64_t bits = load<uint64_t>(bytes + i) >> bit & 0x0101010101010101;
      mask |= bits * 0x0102040810204080 >> 56 << i;
    }
    return mask;
  }
  Mask equal(uint8_t byte) const { return between(byte, byte); }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    for (; mask; mask &= mask - 1) *out++ = offset + static_cast<uint32_t>(std::countr_zero(mask));
    return out;
  }
};

// Eight integers. A comparison is only of those below 2^31, and gives -1 for true and 0 for false.
struct IntLanes {
  int32_t values[kLanes];

  template <class Value>
  static IntLanes each(Value value) {
    IntLanes made;
    LEXCOUNT_KEEP_LOOP
    for (uint32_t i = 0; i < kLanes; ++i) made.values[i] = value(i);
    return made;
  }
  static IntLanes all(int32_t value) {
    return each([&](uint32_t) { return value; });
  }
  static IntLanes load(const uint32_t* from) { return lexcount::load<IntLanes>(from); }
  void store(uint32_t* to) const { std::memcpy(to, values, sizeof values); }
  IntLanes operator+(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] + b.values[i]; });
  }
  IntLanes operator&(IntLanes b) const {
    return each([&](uint32_t i) { return values[i] & b.values[i]; });
  }
  IntLanes operator>(IntLanes b) const {
    return each([&](uint32_t i) { return -int32_t{values[i] > b.values[i]}; });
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
  IntLanes choose(IntLanes yes, IntLanes no) const {
    return each(
        [&](uint32_t i) { return (values[i] & yes.values[i]) | (~values[i] & no.values[i]); });
  }
  bool any() const {
    int32_t found = 0;
    for (const int32_t value : values) found |= value;
    return found != 0;
  }
};

}  // namespace

const Kernel kScalarKernel{"scalar", cut<Block>, find_keys<PortableKeys>,
                           merge_in_rounds<IntLanes>};

}  // namespace lexcount
