// Classing 64 bytes at once by logic alone. Plane k of a block is the mask of its bytes' k-th bits.
//
// Eight planes cost less to take from a vector than a mask for every class does, and the logic on
// them is plain arithmetic, which a compiler applies to several blocks at a time.
#pragma once

#include <cstdint>

#include "simd/kernel.hpp"
#include "support/bits.hpp"

// A loop is vectorised only if all its calls are inlined, however many they are.
#if defined(__GNUC__)
#define LEXCOUNT_FLATTEN [[gnu::flatten]]
#else
#define LEXCOUNT_FLATTEN
#endif

namespace lexcount {
namespace {

using Mask = uint64_t;

struct BitPlanes {
  Mask plane[8];

  template <unsigned kByte>
  Mask equal() const {
    return between<kByte, kByte>();
  }

  // By half bytes, which many classes share, so that the compiler works each out once.
  template <unsigned kLow, unsigned kHigh>
  Mask between() const {
    constexpr unsigned kFirst = kLow / 16, kLast = kHigh / 16;
    if constexpr (kFirst == kLast) {
      return bits_between<kFirst, kFirst, 4, 4>() & bits_between<kLow % 16, kHigh % 16, 0, 4>();
    } else if constexpr (kLow % 16 != 0) {
      return between<kLow, kLow | 15>() | between<(kLow | 15) + 1, kHigh>();
    } else if constexpr (kHigh % 16 != 15) {
      return between<kLow, 16 * kLast - 1>() | between<16 * kLast, kHigh>();
    } else {
      return bits_between<kFirst, kLast, 4, 4>();
    }
  }

 private:
  // Where the number in `kCount` planes, from plane `kLowest` up, lies in the range.
  template <unsigned kLow, unsigned kHigh, unsigned kLowest, unsigned kCount>
  Mask bits_between() const {
    if constexpr (kLow == 0 && kHigh + 1 == 1u << kCount) {
      return ~Mask{0};
    } else {
      constexpr unsigned kHalf = 1u << (kCount - 1), kRest = kCount - 1;
      const Mask top = plane[kLowest + kRest];
      if constexpr (kHigh < kHalf) {
        return ~top & bits_between<kLow, kHigh, kLowest, kRest>();
      } else if constexpr (kLow >= kHalf) {
        return top & bits_between<kLow - kHalf, kHigh - kHalf, kLowest, kRest>();
      } else {
        return (~top & bits_between<kLow, kHalf - 1, kLowest, kRest>()) |
               (top & bits_between<0, kHigh - kHalf, kLowest, kRest>());
      }
    }
  }
};

constexpr uint32_t kBlocksAtOnce = 32;

// The planes of many blocks side by side. See cut_masks.hpp for what a block is.
struct alignas(64) BlockPlanes {
  using Masks = Mask[kBlocksAtOnce];
  Masks fence;  // where strings begin: no rule may look across it
  Masks planes[8];

  // Takes the blocks from offset `first` on, and returns how many the window has of them.
  template <class Block>
  uint32_t take(const Window& window, uint32_t first) {
    const uint32_t left = (window.size - first) / kBlockStride + 1;
    const uint32_t blocks = left < kBlocksAtOnce ? left : kBlocksAtOnce;
    for (uint32_t i = 0, start = first; i < blocks; ++i, start += kBlockStride) {
      const Block block(window.text + start - kContext);
      fence[i] = load<Mask>(window.fences + start / 8);
      for (int bit = 0; bit < 8; ++bit) planes[bit][i] = block.plane(bit);
    }
    return blocks;
  }

  BitPlanes bytes_of(uint32_t i) const {
    return {{planes[0][i], planes[1][i], planes[2][i], planes[3][i], planes[4][i], planes[5][i],
             planes[6][i], planes[7][i]}};
  }

  bool is_ascii() const {
    Mask high = 0;
    for (const Mask plane : planes[7]) high |= plane;
    return high == 0;
  }
};

}  // namespace
}  // namespace lexcount
