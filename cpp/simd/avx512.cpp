#if defined(__x86_64__) || defined(_M_X64)
#include "bpe/merge_rounds.hpp"
#include "simd/find_keys.hpp"
#include "simd/find_short.hpp"
#include "simd/tally.hpp"
#include "simd/x86.hpp"
#include "split/cut_masks.hpp"

namespace lexcount {
namespace {

struct Block {
  __m512i bytes;

  explicit Block(const uint8_t* text) : bytes(_mm512_loadu_si512(text)) {}
  static __m512i all(int byte) { return _mm512_set1_epi8(static_cast<char>(byte)); }

  Mask equal(uint8_t byte) const { return _mm512_cmpeq_epi8_mask(bytes, all(byte)); }
  Mask plane(int bit) const { return _mm512_test_epi8_mask(bytes, all(1 << bit)); }
  Mask between(uint8_t low, uint8_t high) const {
    return _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, all(low)), all(high - low));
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

struct Keys : X86Keys {
  // The AVX2 kernel's rounds of AES, on four keys at once.
  static void hash(const Key* keys, uint64_t seed, uint32_t* hashes) {
    const __m512i salt = _mm512_set1_epi64(static_cast<long long>(seed));
    const auto four = [&](int i) {
      const __m512i first = _mm512_loadu_si512(keys + i), second = _mm512_loadu_si512(keys + i + 2);
      const __m512i heads = _mm512_maskz_shuffle_i64x2(0xFF, first, second, 0x88);
      const __m512i tails = _mm512_maskz_shuffle_i64x2(0xFF, first, second, 0xDD);
      const __m512i both = _mm512_aesenc_epi128(_mm512_xor_si512(heads, salt), tails);
      return _mm512_aesenc_epi128(_mm512_aesenc_epi128(both, salt), salt);
    };
    const __m512i low_words =
        _mm512_set_epi32(28, 24, 20, 16, 12, 8, 4, 0, 28, 24, 20, 16, 12, 8, 4, 0);
    _mm512_storeu_si512(hashes, _mm512_mask_blend_epi32(
                                    0xFF00, _mm512_permutex2var_epi32(four(0), low_words, four(4)),
                                    _mm512_permutex2var_epi32(four(8), low_words, four(12))));
  }

  static uint64_t differences(const Key* keys, const Key* table, const uint32_t* numbers) {
    const auto two = [&](int i) {
      const __m512i first = _mm512_castsi256_si512(load_vector(table + numbers[i]));
      const __m512i both =
          _mm512_maskz_inserti64x4(0xFF, first, load_vector(table + numbers[i + 1]), 1);
      return _mm512_cmpneq_epi64_mask(both, _mm512_loadu_si512(keys + i));
    };
    const auto four = [&](int i) { return _mm512_kunpackb(two(i + 2), two(i)); };
    const auto eight = [&](int i) { return _mm512_kunpackw(four(i + 4), four(i)); };
    return _mm512_kunpackd(eight(8), eight(0));
  }
};

}  // namespace

const Kernel kAvx512Kernel{"avx512",        cut<Block>,
                           find_keys<Keys>, find_short<IntLanes>,
                           tally<IntLanes>, merge_in_rounds<IntLanes>};

}  // namespace lexcount
#endif
