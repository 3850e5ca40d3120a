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
  __m256i first, second;

  explicit Block(const uint8_t* text) : first(load_vector(text)), second(load_vector(text + 32)) {}
  template <class Test>
  Mask where(Test test) const {
    return static_cast<uint32_t>(_mm256_movemask_epi8(test(first))) |
           Mask{static_cast<uint32_t>(_mm256_movemask_epi8(test(second)))} << 32;
  }
  static __m256i all(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }

  Mask equal(uint8_t byte) const {
    return where([&](__m256i bytes) { return _mm256_cmpeq_epi8(bytes, all(byte)); });
  }
  Mask plane(int bit) const {
    return where([&](__m256i bytes) { return _mm256_slli_epi16(bytes, 7 - bit); });
  }
  // The only comparison is signed, so the range is first moved to begin at -128.
  Mask between(uint8_t low, uint8_t high) const {
    return where([&](__m256i bytes) {
      return _mm256_cmpgt_epi8(all(high - low - 127), _mm256_add_epi8(bytes, all(128 - low)));
    });
  }

  static uint32_t* put_positions(Mask mask, uint32_t offset, uint32_t* out) {
    const __m256i base = _mm256_set1_epi32(static_cast<int>(offset));
    for (uint32_t bit = kContext; bit < kContext + kBlockStride; bit += 8) {
      const uint32_t byte = mask >> bit & 0xFF;
      const __m256i start = _mm256_add_epi32(base, _mm256_set1_epi32(static_cast<int>(bit)));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                          _mm256_add_epi32(load_vector(kBitPositions.of_byte[byte]), start));
      out += _mm_popcnt_u32(byte);
    }
    return out;
  }
};

struct Keys : X86Keys {
  // Two rounds of AES carry each input byte to every output byte.
  static void hash(const Key* keys, uint64_t seed, uint32_t* hashes) {
    const __m128i salt = _mm_set1_epi64x(static_cast<long long>(seed));
    for (int i = 0; i < 16; ++i) {
      const auto* halves = reinterpret_cast<const __m128i*>(keys + i);
      const __m128i both = _mm_aesenc_si128(_mm_xor_si128(halves[0], salt), halves[1]);
      hashes[i] = static_cast<uint32_t>(
          _mm_cvtsi128_si32(_mm_aesenc_si128(_mm_aesenc_si128(both, salt), salt)));
    }
  }

  static uint64_t differences(const Key* keys, const Key* table, const uint32_t* numbers) {
    uint64_t same = 0;
    for (int i = 15; i >= 0; --i) {
      const __m256i equal =
          _mm256_cmpeq_epi64(load_vector(keys + i), load_vector(table + numbers[i]));
      same = same << 4 | static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(equal)));
    }
    return ~same;
  }
};

}  // namespace

const Kernel kAvx2Kernel{"avx2",          cut<Block>,
                         find_keys<Keys>, find_short<IntLanes>,
                         tally<IntLanes>, merge_in_rounds<IntLanes>};

}  // namespace lexcount
#endif
