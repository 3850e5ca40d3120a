#if defined(__x86_64__) || defined(_M_X64)
#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/x86.hpp"
#include "split/cut_masks.hpp"

namespace lexcount {
namespace {

struct Block {
  __m512i bytes;

  explicit Block(const uint8_t* text) : bytes(_mm512_loadu_si512(text)) {}
  static __m512i all(int byte) { return _mm512_set1_epi8(static_cast<char>(byte)); }

  Mask equal(uint8_t byte) const { return _mm512_cmpeq_epi8_mask(bytes, all(byte)); }
  Mask between(uint8_t low, uint8_t high) const {
    return _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, all(low)), all(high - low));
  }

  template <uint32_t kCount>
  static int32_t least(const int32_t* values) {
    return least_of<kCount>(values);
  }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    const __m512i lanes = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    const __m512i packed = _mm512_maskz_compress_epi8(mask, lanes);
    const __m512i base = _mm512_set1_epi32(static_cast<int>(offset));
    const auto put = [&](int quarter, __m128i positions) {
      _mm512_storeu_si512(out + 16 * quarter,
                          _mm512_add_epi32(_mm512_maskz_cvtepu8_epi32(0xFFFF, positions), base));
    };
    const auto count = _mm_popcnt_u64(mask);
    put(0, _mm512_maskz_extracti32x4_epi32(0xF, packed, 0));
    put(1, _mm512_maskz_extracti32x4_epi32(0xF, packed, 1));
    if (count > 32) {
      put(2, _mm512_maskz_extracti32x4_epi32(0xF, packed, 2));
      put(3, _mm512_maskz_extracti32x4_epi32(0xF, packed, 3));
    }
    return out + count;
  }
};

}  // namespace

const Kernel kAvx512Kernel{"avx512", cut<Block>, find_keys<X86Key>, merge_in_rounds<Block>};

}  // namespace lexcount
#endif
