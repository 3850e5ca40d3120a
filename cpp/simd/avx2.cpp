#if defined(__x86_64__) || defined(_M_X64)
#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/x86.hpp"
#include "split/cut_masks.hpp"

namespace lexcount {
namespace {

struct Block {
  __m256i first, second;

  explicit Block(const uint8_t* text)
      : first(X86Key::vector(text)), second(X86Key::vector(text + 32)) {}
  template <class Test>
  Mask where(Test test) const {
    return static_cast<uint32_t>(_mm256_movemask_epi8(test(first))) |
           Mask{static_cast<uint32_t>(_mm256_movemask_epi8(test(second)))} << 32;
  }
  static __m256i all(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }

  Mask equal(uint8_t byte) const {
    return where([&](__m256i bytes) { return _mm256_cmpeq_epi8(bytes, all(byte)); });
  }
  // The only comparison is signed, so the range is first moved to begin at -128.
  Mask between(uint8_t low, uint8_t high) const {
    return where([&](__m256i bytes) {
      return _mm256_cmpgt_epi8(all(high - low - 127), _mm256_add_epi8(bytes, all(128 - low)));
    });
  }

  template <uint32_t kCount>
  static int32_t least(const int32_t* values) {
    return least_of<kCount>(values);
  }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    for (uint32_t bit = kContext; bit < kContext + kBlockStride; bit += 8) {
      const uint32_t byte = mask >> bit & 0xFF;
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                          _mm256_add_epi32(X86Key::vector(kBitPositions.of_byte[byte]),
                                           _mm256_set1_epi32(static_cast<int>(offset + bit))));
      out += _mm_popcnt_u32(byte);
    }
    return out;
  }
};

}  // namespace

const Kernel kAvx2Kernel{"avx2", cut<Block>, find_keys<X86Key>, merge_in_rounds<Block>};

}  // namespace lexcount
#endif
