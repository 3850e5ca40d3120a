// Quantised weights times a batch, on x86. As in ggml, the inputs are rounded to bytes, with a
// scale for each block. A slab of weights is unpacked once and then meets every text of the batch,
// so the inner loop does nothing but multiply and add.
#pragma once

#include <utility>

#include "decoding/kernels.hpp"
#include "decoding/weights.hpp"

namespace lexcount {
namespace {

static_assert(kRowStep % kTileRows == 0);
constexpr int kColumnsAtOnce = kRegisters == 32 ? 6 : 4;
constexpr int kPanelColumns = 64;  // more inputs would not stay in the second level of cache

// One column's inputs for one slab.
struct Inputs {
  int32_t quads[kSlabWidth / 4];
  uint32_t starts[kSlabWidth / 16];  // what a group's sum begins with, to take the zero off
  float sums[kSlabWidth / 16];       // of a group's inputs, for its shift
  float scales[kSlabWidth / 32];     // of the blocks
};

inline float largest_size(const float* values, int n) {
  __m256 sizes = _mm256_setzero_ps();
  for (int i = 0; i < n; i += 8) {
    const __m256 next = _mm256_andnot_ps(_mm256_set1_ps(-0.0f), _mm256_loadu_ps(values + i));
    sizes = __m256(_mm256_max_epi32(__m256i(sizes), __m256i(next)));  // as integers, to keep a NaN
  }
  __m128i four = _mm_max_epi32(_mm256_castsi256_si128(__m256i(sizes)),
                               _mm256_extracti128_si256(__m256i(sizes), 1));
  four = _mm_max_epi32(four, _mm_shuffle_epi32(four, 0x4E));
  return _mm_cvtss_f32(__m128(_mm_max_epi32(four, _mm_shuffle_epi32(four, 0xB1))));
}

inline __m256i round_to_bytes(const float* values, float factor) {
  const auto eight = [&](int i) {
    return _mm256_cvtps_epi32(_mm256_loadu_ps(values + i) * factor);
  };
  const __m256i mixed = _mm256_packs_epi16(_mm256_packs_epi32(eight(0), eight(8)),
                                           _mm256_packs_epi32(eight(16), eight(24)));
  return _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

template <Form kForm>
void prepare(const float* values, int width, int zero, Inputs& out) {
  for (int block = 0; block * kForm.block < width; ++block) {
    const int first = block * kForm.block;
    const float size = largest_size(values + first, kForm.block);
    const float factor = size > 1e-30f ? 127 / size : 0;
    float scale = size / 127;
    if (kForm.block == 32) scale = _cvtsh_ss(_cvtss_sh(scale, 0));  // ggml keeps 16 bits of it
    out.scales[block] = scale;
    for (int i = first; i < first + kForm.block; i += 32) {
      const __m256i bytes = round_to_bytes(values + i, factor);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out.quads + i / 4), bytes);
      // A group's sum comes in two halves: of the first two bytes of its quads, and of the last
      // two.
      __m256i sums = _mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes);
      sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0x4E));
      sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0xB1));
      if (kForm.group == 32) sums = _mm256_add_epi16(sums, _mm256_permute4x64_epi64(sums, 0x4E));
      const int pairs[] = {_mm256_cvtsi256_si32(sums), _mm256_extract_epi32(sums, 4)};
      for (int g = 0; g < 32 / kForm.group; ++g) {
        const int low = static_cast<int16_t>(pairs[g]), high = pairs[g] >> 16;
        const uint32_t halves = (-zero * low & 0xFFFF) | static_cast<uint32_t>(-zero * high) << 16;
        out.starts[i / kForm.group + g] = kVnni ? -zero * (low + high) : halves;
        out.sums[i / kForm.group + g] = (low + high) * (kForm.block == 32 ? scale : 1.0f);
      }
    }
  }
}

// add_dots adds the product of two quads to each lane, and finish_dots makes a group's sums whole
// numbers of 32 bits.
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
template <Form kForm>
LEXCOUNT_INLINE Bits add_dots(Bits sums, Bits weights, Bits inputs) {
#ifdef __AVX512VNNI__
  return Bits(_mm512_dpbusd_epi32(__m512i(sums), __m512i(weights), __m512i(inputs)));
#else
  return Bits(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(weights), __m256i(inputs)));
#endif
}
template <Form kForm>
LEXCOUNT_INLINE Bits finish_dots(Bits sums) {
  return sums;
}
#else
// Without VNNI, small numbers are summed in 16 bits. Such a sum may wrap around on the way, but
// once the zero is taken off it is at most 127 * 256, so it comes out right. Whole bytes would
// saturate the instruction, so they give their signs to the inputs, and are widened at once.
LEXCOUNT_INLINE __m256i widen(__m256i pairs) {
  return _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}
template <Form kForm>
LEXCOUNT_INLINE Bits add_dots(Bits sums, Bits weights, Bits inputs) {
  const __m256i w = __m256i(weights), x = __m256i(inputs);
  if constexpr (kForm.whole_bytes) {
    sums += Bits(widen(_mm256_maddubs_epi16(_mm256_abs_epi8(w), _mm256_sign_epi8(x, w))));
  } else {
    sums = Bits(_mm256_add_epi16(__m256i(sums), _mm256_maddubs_epi16(w, x)));
  }
  asm("" : "+x"(sums));  // or the compiler reorders the sums, and runs out of registers
  return sums;
}
template <Form kForm>
LEXCOUNT_INLINE Bits finish_dots(Bits sums) {
  return kForm.whole_bytes ? sums : Bits(widen(__m256i(sums)));
}
#endif

using Totals = Floats[kAcross];  // one column's outputs for a tile

template <Form kForm, int kColumns>
void multiply_slab(const Slab& slab, int n_groups, const Inputs* inputs, Totals* totals,
                   const char* ahead, int ahead_bytes) {
  constexpr int kQuads = kForm.group / 4;
  constexpr bool kOneBlock = kForm.block == kSlabWidth;  // then the inputs' scale can wait
  Floats sums[kColumns][kAcross];
  LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
    LEXCOUNT_UNROLL for (int r = 0; r < kAcross; ++r) sums[c][r] =
        kOneBlock ? Floats{} : totals[c][r];
  }
  for (int g = 0; g < n_groups; ++g, ahead += ahead_bytes) {
    prefetch(ahead, ahead_bytes);
    Bits dots[kColumns][kAcross];
    LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
      LEXCOUNT_UNROLL for (int r = 0; r < kAcross; ++r) {
        dots[c][r] = Bits{} + (kForm.has_zero ? inputs[c].starts[g] : 0);
      }
    }
    LEXCOUNT_UNROLL for (int q = 0; q < kQuads; ++q) {
      LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
        const Bits input = Bits(Ints{} + inputs[c].quads[g * kQuads + q]);
        LEXCOUNT_UNROLL for (int r = 0; r < kAcross; ++r) {
          dots[c][r] = add_dots<kForm>(dots[c][r], slab.quads[g * kQuads + q][r], input);
        }
      }
    }
    LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
      LEXCOUNT_UNROLL for (int r = 0; r < kAcross; ++r) {
        Floats scale = slab.scales[g][r];
        if (!kOneBlock) scale *= inputs[c].scales[g];
        sums[c][r] = multiply_add(to_floats(finish_dots<kForm>(dots[c][r])), scale, sums[c][r]);
        if (kForm.has_shift) {
          sums[c][r] = multiply_add(slab.shifts[g][r], spread(inputs[c].sums[g]), sums[c][r]);
        }
      }
    }
  }
  LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
    LEXCOUNT_UNROLL for (int r = 0; r < kAcross; ++r) {
      totals[c][r] = kOneBlock ? multiply_add(sums[c][r], spread(inputs[c].scales[0]), totals[c][r])
                               : sums[c][r];
    }
  }
}

template <Form kForm, int... kLess>
constexpr auto slab_kernel(int64_t n_columns, std::integer_sequence<int, kLess...>) {
  constexpr decltype(&multiply_slab<kForm, 1>) kernels[] = {multiply_slab<kForm, kLess + 1>...};
  return kernels[n_columns - 1];
}

template <typename Type>
void unpack_slab(const char* first, size_t stride, int n_blocks, Slab& slab, const char*& ahead) {
  constexpr int kQuads = Type::kForm.block / 4;
  for (int r = 0; r < kAcross; ++r) {
    for (int b = 0; b < n_blocks; ++b, ahead += Type::kBytes * kLanes / 2) {
      Type::unpack({first + r * kLanes * stride + b * Type::kBytes, stride, ahead},
                   {&slab.quads[b * kQuads][r], &slab.scales[b][r], &slab.shifts[b][r]});
    }
  }
}

template <typename Type>
void multiply_panel(const Product& product, const Column* columns, int64_t n_columns) {
  constexpr Form kForm = Type::kForm;
  constexpr int kSlabBytes = kSlabWidth / kForm.block * Type::kBytes;
  constexpr auto kCounts = std::make_integer_sequence<int, kColumnsAtOnce>();
  const int64_t n_slabs = parts(product.width, kSlabWidth);
  const auto width_of = [&](int64_t s) {
    return static_cast<int>(least(kSlabWidth, product.width - s * kSlabWidth));
  };
  Inputs* const inputs = reinterpret_cast<Inputs*>(scratch(n_slabs * n_columns * sizeof(Inputs)));
  for (int64_t c = 0; c < n_columns; ++c) {
    for (int64_t s = 0; s < n_slabs; ++s) {
      prepare<kForm>(columns[c].in + s * kSlabWidth, width_of(s), Type::kZero,
                     inputs[s * n_columns + c]);
    }
  }
  // So that memory is never idle, half of the next tile's weights are fetched while this one's are
  // unpacked, and the other half a little with each group.
  const int64_t n_passes = parts(n_columns, kColumnsAtOnce);
  const int64_t tile_bytes = kTileRows * product.row_stride;
  const int ahead_bytes =
      static_cast<int>(parts(tile_bytes / 2, n_passes * product.width / kForm.group));
  Slab slab;
  Totals totals[kPanelColumns];
  for (int64_t row = product.first_row; row < product.end_row; row += kTileRows) {
    const int64_t top = least(row, product.n_rows - kTileRows);  // the last tile overlaps
    const char* const weights = product.matrix + top * product.row_stride;
    const char* ahead = weights + tile_bytes;
    std::memset(totals, 0, n_columns * sizeof(Totals));
    for (int64_t s = 0; s < n_slabs; ++s) {
      const int n_groups = width_of(s) / kForm.group;
      unpack_slab<Type>(weights + s * kSlabBytes, product.row_stride, width_of(s) / kForm.block,
                        slab, ahead);
      for (int64_t c = 0; c < n_columns; c += kColumnsAtOnce, ahead += n_groups * ahead_bytes) {
        slab_kernel<kForm>(least(kColumnsAtOnce, n_columns - c), kCounts)(
            slab, n_groups, inputs + s * n_columns + c, totals + c, ahead, ahead_bytes);
      }
    }
    for (int64_t c = 0; c < n_columns; ++c) {
      const float* outputs = reinterpret_cast<const float*>(totals[c]) + (row - top);
      if (top == row) {
        std::memcpy(columns[c].out + row, outputs, sizeof(Totals));
      } else {
        std::memcpy(columns[c].out + row, outputs, 4 * (product.end_row - row));
      }
    }
  }
}

template <typename Type>
void multiply(const Product& product) {
  const Column* next = product.columns.data();
  for (int64_t left = product.columns.size(), n; left; left -= n, next += n) {
    n = even_part(left, kPanelColumns);
    multiply_panel<Type>(product, next, n);
  }
}

inline ProductKernel* product_for(ggml::Type type) {
  switch (type) {
    case ggml::kQ4_0:
      return multiply<SmallBlock<4, false>>;
    case ggml::kQ4_1:
      return multiply<SmallBlock<4, true>>;
    case ggml::kQ5_0:
      return multiply<SmallBlock<5, false>>;
    case ggml::kQ5_1:
      return multiply<SmallBlock<5, true>>;
    case ggml::kQ8_0:
      return multiply<Q8_0>;
    case ggml::kQ2_K:
      return multiply<Q2_K>;
    case ggml::kQ3_K:
      return multiply<Q3_K>;
    case ggml::kQ4_K:
      return multiply<LargeBlock<4>>;
    case ggml::kQ5_K:
      return multiply<LargeBlock<5>>;
    case ggml::kQ6_K:
      return multiply<Q6_K>;
    case ggml::kIQ4_NL:
      return multiply<IQ4_NL>;
    case ggml::kIQ4_XS:
      return multiply<IQ4_XS>;
    case ggml::kMXFP4:
      return multiply<MXFP4>;
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace lexcount
