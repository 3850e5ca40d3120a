// GGUF's quantised weights, unpacked on x86 into one form. In each type a row is a series of
// blocks, and a block holds groups of 16 or 32 small whole numbers, each group with its own scale:
//
//   weight = scale * (number - zero) + shift
//
// Unpacking gives each row a lane, so that one instruction serves many rows and no sum ever has to
// be made across lanes. A lane holds four neighbouring numbers, a byte each: a "quad".
#pragma once

#include "decoding/vectors.hpp"

namespace lexcount {
namespace {

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
constexpr bool kVnni = true;
#else
constexpr bool kVnni = false;
#endif

constexpr int kAcross = 2, kTileRows = kAcross * kLanes, kSlabWidth = 256;

// 256 neighbouring weights of each row of a tile. It stays in the first level of cache.
struct Slab {
  Bits quads[kSlabWidth / 4][kAcross];
  Floats scales[kSlabWidth / 16][kAcross], shifts[kSlabWidth / 16][kAcross];
};

// What a product must know of a type.
struct Form {
  int block, group;  // in weights
  bool has_zero, has_shift;
  bool whole_bytes;  // otherwise |number - zero| * group is at most 512
};

// Where one block of a vector's rows goes in a slab.
struct Unpacked {
  Bits* quads;
  Floats *scales, *shifts;

  Bits& quad(int i) const { return quads[i * kAcross]; }
  Floats& scale(int group) const { return scales[group * kAcross]; }
  Floats& shift(int group) const { return shifts[group * kAcross]; }
};

struct FourQuads {
  Bits quads[4];
  Bits operator[](int i) const { return quads[i]; }
};

// One block in each of kLanes rows.
struct Blocks {
  const char* first;
  size_t stride;
  const char* ahead;  // half as many bytes are fetched from here as are read

  // Sixteen bytes of each, from `offset`.
  LEXCOUNT_INLINE FourQuads at(int offset) const {
    prefetch(ahead + offset * kLanes / 2, 16 * kLanes / 2);
    const auto row = [&](int r) {
      return _mm_loadu_si128(reinterpret_cast<const __m128i*>(first + offset + r * stride));
    };
#ifdef __AVX512F__
#define LEXCOUNT_WIDEST(name) _mm512_##name
    using Vector = __m512i;
    const auto rows = [&](int r) {
      const __m512i two = _mm512_inserti32x4(_mm512_castsi128_si512(row(r)), row(r + 4), 1);
      return _mm512_inserti32x4(_mm512_inserti32x4(two, row(r + 8), 2), row(r + 12), 3);
    };
#else
#define LEXCOUNT_WIDEST(name) _mm256_##name
    using Vector = __m256i;
    const auto rows = [&](int r) { return _mm256_set_m128i(row(r + 4), row(r)); };
#endif
    const Vector a = rows(0), b = rows(1), c = rows(2), d = rows(3);
    const Vector ab = LEXCOUNT_WIDEST(unpacklo_epi32)(a, b);
    const Vector cd = LEXCOUNT_WIDEST(unpacklo_epi32)(c, d);
    const Vector late_ab = LEXCOUNT_WIDEST(unpackhi_epi32)(a, b);
    const Vector late_cd = LEXCOUNT_WIDEST(unpackhi_epi32)(c, d);
    return {Bits(LEXCOUNT_WIDEST(unpacklo_epi64)(ab, cd)),
            Bits(LEXCOUNT_WIDEST(unpackhi_epi64)(ab, cd)),
            Bits(LEXCOUNT_WIDEST(unpacklo_epi64)(late_ab, late_cd)),
            Bits(LEXCOUNT_WIDEST(unpackhi_epi64)(late_ab, late_cd))};
  }
};

// low_half: the 16-bit float in each lane's low bits. look_up: table[byte] for each byte.
#ifdef __AVX512F__
LEXCOUNT_INLINE Floats low_half(Bits bits) {
  return _mm512_cvtph_ps(_mm512_cvtepi32_epi16(__m512i(bits)));
}
LEXCOUNT_INLINE Bits look_up(__m128i table, Bits bytes) {
  return Bits(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(table), __m512i(bytes)));
}
#else
LEXCOUNT_INLINE Floats low_half(Bits bits) {
  const __m256i low = __m256i(bits & 0xFFFF);
  return _mm256_cvtph_ps(
      _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}
LEXCOUNT_INLINE Bits look_up(__m128i table, Bits bytes) {
  return Bits(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), __m256i(bytes)));
}
#endif

LEXCOUNT_INLINE Floats to_floats(Bits bits) { return __builtin_convertvector(Ints(bits), Floats); }

// From each byte, `n` bits that start at bit `from`, moved so as to start at bit `to`.
LEXCOUNT_INLINE Bits field(Bits bytes, int from, int n, int to = 0) {
  const Bits moved = from > to ? bytes >> (from - to) : bytes << (to - from);
  return moved & (((1u << n) - 1) << to) * 0x01010101u;
}

LEXCOUNT_INLINE Floats byte(Bits quad, int i) { return to_floats(quad >> 8 * i & 0xFF); }

// VNNI multiplies unsigned bytes by signed ones, so it needs a signed byte raised by 128.
constexpr int kByteZero = kVnni ? 128 : 0;
LEXCOUNT_INLINE Bits from_signed(Bits bytes) { return bytes ^ kByteZero * 0x01010101u; }

// Sixteen bytes whose low halves are a group's first numbers, and whose high halves are its last.
template <typename Spell>
LEXCOUNT_INLINE void unpack_nibbles(FourQuads packed, Unpacked out, int group, Spell spell) {
  LEXCOUNT_UNROLL for (int i = 0; i < 8; ++i) {
    out.quad(8 * group + i) = spell(field(packed[i % 4], i / 4 * 4, 4), i);
  }
}

struct Q8_0 {
  static constexpr Form kForm{32, 32, kVnni, false, true};
  static constexpr int kBytes = 34, kZero = kByteZero;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    out.scale(0) = low_half(in.at(0)[0]);
    LEXCOUNT_UNROLL for (int half = 0; half < 2; ++half) {
      const FourQuads bytes = in.at(2 + 16 * half);
      LEXCOUNT_UNROLL for (int i = 0; i < 4; ++i) out.quad(4 * half + i) = from_signed(bytes[i]);
    }
  }
};

// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps a shift, perhaps 32 fifth bits, then the nibbles.
template <int kBits, bool kShifted>
struct SmallBlock {
  static constexpr Form kForm{32, 32, true, kShifted, false};
  static constexpr int kBytes = 2 + 2 * kShifted + 4 * kBits, kZero = 1 << (kBits - 1);

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const FourQuads head = in.at(0);
    const Floats scale = out.scale(0) = low_half(head[0]);
    if (kShifted) out.shift(0) = multiply_add(scale, spread(kZero), low_half(head[0] >> 16));
    const Bits fifths = kShifted ? head[1] : head[0] >> 16 | head[1] << 16;
    unpack_nibbles(in.at(kBytes - 16), out, 0, [&](Bits low, int i) {
      // The product copies four bits every seven places, which puts each at bit 4 of its byte.
      return kBits == 4 ? low : low | ((fifths >> 4 * i & 15) * 0x02040810 & 0x10101010);
    });
  }
};

struct MXFP4 {
  static constexpr Form kForm{32, 32, true, false, false};
  static constexpr int kBytes = 17, kZero = 12;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    // Twice the sixteen four-bit floats, plus kZero. The scale is a bare exponent.
    const __m128i numbers =
        _mm_setr_epi8(12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0);
    out.scale(0) = 0.5f * Floats((in.at(0)[0] & 0xFF) << 23);
    unpack_nibbles(in.at(1), out, 0, [&](Bits code, int) { return look_up(numbers, code); });
  }
};

LEXCOUNT_INLINE Bits nonlinear_number(Bits code) {
  const __m128i numbers =
      _mm_setr_epi8(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113);
  return from_signed(look_up(numbers, code));
}

struct IQ4_NL {
  static constexpr Form kForm = Q8_0::kForm;
  static constexpr int kBytes = 18, kZero = kByteZero;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    out.scale(0) = low_half(in.at(0)[0]);
    unpack_nibbles(in.at(2), out, 0, [](Bits code, int) { return nonlinear_number(code); });
  }
};

struct IQ4_XS {
  static constexpr Form kForm{256, 32, kVnni, false, true};
  static constexpr int kBytes = 136, kZero = kByteZero;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const FourQuads head = in.at(0);
    const Floats unit = low_half(head[0]);
    for (int g = 0; g < 8; ++g) {
      const Bits scale = (head[1] >> 4 * g & 15) | (head[0] >> (16 + 2 * g) & 3) << 4;
      out.scale(g) = unit * to_floats(scale - 32);
      unpack_nibbles(in.at(8 + 16 * g), out, g,
                     [](Bits code, int) { return nonlinear_number(code); });
    }
  }
};

// Q4_K and Q5_K: two units, eight scales and eight minima of six bits, perhaps the fifth bits, and
// nibbles in which each 32 bytes hold two groups.
template <int kBits>
struct LargeBlock {
  static constexpr Form kForm{256, 32, kBits == 5, true, false};
  static constexpr int kBytes = 16 + 32 * kBits, kZero = kBits == 5 ? 16 : 0;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const FourQuads head = in.at(0);
    const Floats unit = low_half(head[0]), minimum_unit = low_half(head[0] >> 16);
    const Bits scales[] = {field(head[1], 0, 6), field(head[3], 0, 4) | field(head[1], 6, 2, 4)};
    const Bits minima[] = {field(head[2], 0, 6), field(head[3], 4, 4) | field(head[2], 6, 2, 4)};
    LEXCOUNT_UNROLL for (int g = 0; g < 8; ++g) {
      const Floats scale = out.scale(g) = unit * byte(scales[g / 4], g % 4);
      const Floats shift = -minimum_unit * byte(minima[g / 4], g % 4);
      out.shift(g) = kZero ? multiply_add(scale, spread(kZero), shift) : shift;
    }
    for (int half = 0; half < 2; ++half) {
      const FourQuads fifths = kBits == 5 ? in.at(16 + 16 * half) : FourQuads{};
      LEXCOUNT_UNROLL for (int pair = 0; pair < 4; ++pair) {
        const FourQuads low = in.at(kBytes - 128 + 32 * pair + 16 * half);
        LEXCOUNT_UNROLL for (int i = 0; i < 8; ++i) {
          const int g = 2 * pair + i / 4;
          out.quad(8 * g + 4 * half + i % 4) =
              field(low[i % 4], i / 4 * 4, 4) | field(fifths[i % 4], g, 1, 4);
        }
      }
    }
  }
};

// In the types below, byte i of a run of 32 holds two bits of weights i, i + 32, i + 64 and i + 96.
struct Q6_K {
  static constexpr Form kForm{256, 16, true, false, false};
  static constexpr int kBytes = 210, kZero = 32;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const Floats unit = low_half(in.at(194)[3] >> 16);
    const FourQuads scales = in.at(192);
    LEXCOUNT_UNROLL for (int g = 0; g < 16; ++g) {
      out.scale(g) = unit * to_floats(Bits(Ints(scales[g / 4] << (24 - g % 4 * 8)) >> 24));
    }
    for (int part = 0; part < 4; ++part) {
      const int run = part / 2, half = part % 2;
      const FourQuads high = in.at(128 + 16 * part);
      LEXCOUNT_UNROLL for (int side = 0; side < 2; ++side) {
        const FourQuads low = in.at(64 * run + 32 * side + 16 * half);
        LEXCOUNT_UNROLL for (int i = 0; i < 8; ++i) {
          const int step = side + i / 4 * 2;
          out.quad(32 * run + 8 * step + 4 * half + i % 4) =
              field(low[i % 4], i / 4 * 4, 4) | field(high[i % 4], 2 * step, 2, 4);
        }
      }
    }
  }
};

template <typename ThirdBit>
LEXCOUNT_INLINE void unpack_pairs(Blocks in, int offset, Unpacked out, ThirdBit third_bit) {
  LEXCOUNT_UNROLL for (int part = 0; part < 4; ++part) {
    const int run = part / 2, half = part % 2;
    const FourQuads pairs = in.at(offset + 16 * part);
    LEXCOUNT_UNROLL for (int i = 0; i < 16; ++i) {
      out.quad(32 * run + i / 4 * 8 + 4 * half + i % 4) =
          field(pairs[i % 4], i / 4 * 2, 2) | third_bit(half, i % 4, 4 * run + i / 4);
    }
  }
}

struct Q3_K {
  static constexpr Form kForm = Q6_K::kForm;
  static constexpr int kBytes = 110, kZero = 4;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const Floats unit = low_half(in.at(94)[3] >> 16);
    const FourQuads packed = in.at(92), thirds[] = {in.at(0), in.at(16)};
    LEXCOUNT_UNROLL for (int g = 0; g < 16; ++g) {
      const int q = g / 4;
      const Bits scales = field(packed[1 + q % 2], q / 2 * 4, 4) | field(packed[3], 2 * q, 2, 4);
      out.scale(g) = unit * (byte(scales, g % 4) - 32);
    }
    unpack_pairs(in, 32, out,
                 [&](int half, int quad, int bit) { return field(thirds[half][quad], bit, 1, 2); });
  }
};

struct Q2_K {
  static constexpr Form kForm{256, 16, false, true, false};
  static constexpr int kBytes = 84, kZero = 0;

  LEXCOUNT_INLINE static void unpack(Blocks in, Unpacked out) {
    const Bits units = in.at(68)[3];
    const Floats unit = low_half(units), minimum_unit = low_half(units >> 16);
    const FourQuads packed = in.at(0);
    LEXCOUNT_UNROLL for (int g = 0; g < 16; ++g) {
      out.scale(g) = unit * byte(field(packed[g / 4], 0, 4), g % 4);
      out.shift(g) = -minimum_unit * byte(field(packed[g / 4], 4, 4), g % 4);
    }
    unpack_pairs(in, 16, out, [](int, int, int) { return Bits{}; });
  }
};

}  // namespace
}  // namespace lexcount
