// 16-bit floats times a batch: attention's two products, and F16 weights. ggml reads the cache once
// for each query head and ends each short dot product with a slow sum across lanes. Here the heads
// that share a cache read it together, and sixteen such sums are made at once, in ggml's order.
#include "decoding/product.hpp"

#ifdef LEXCOUNT_X86_PRODUCTS
#include <algorithm>

#include "decoding/x86.hpp"

namespace lexcount {
namespace {

constexpr int kColumnsAtOnce = 4;

// Lane r of the result is the sum of rows[r]'s lanes: halves first, neighbours last.
LEXCOUNT_FOR_AVX512 inline __m512 sum_across(const __m512* rows) {
  __m512 eights[8], fours[4], twos[2];
  LEXCOUNT_UNROLL for (int i = 0; i < 8; ++i) {
    const int r = i / 2 + i % 2 * 8;  // undoes the order in which the steps below interleave
    eights[i] = _mm512_shuffle_f32x4(rows[r], rows[r + 4], 0x44) +
                _mm512_shuffle_f32x4(rows[r], rows[r + 4], 0xEE);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 4; ++i) {
    fours[i] = _mm512_shuffle_f32x4(eights[2 * i], eights[2 * i + 1], 0x88) +
               _mm512_shuffle_f32x4(eights[2 * i], eights[2 * i + 1], 0xDD);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 2; ++i) {
    twos[i] = _mm512_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0x44) +
              _mm512_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0xEE);
  }
  return _mm512_shuffle_ps(twos[0], twos[1], 0x88) + _mm512_shuffle_ps(twos[0], twos[1], 0xDD);
}

template <int kColumns>
LEXCOUNT_FOR_AVX512 void multiply_tile(const Product& product, int64_t first_row,
                                       const Column* columns) {
  const int64_t width = product.width;
  const size_t ahead = bytes_ahead(product);
  __m512 totals[kColumns][kTileRows];
  for (int r = 0; r < kTileRows; ++r) {
    const char* halves = product.row(first_row + r);
    __m512 sums[kColumns][4] = {};
    for (int64_t i = 0; i < width; i += kHalfStep, halves += 2 * kHalfStep) {
      _mm_prefetch(halves + ahead, _MM_HINT_T0);
      _mm_prefetch(halves + ahead + 64, _MM_HINT_T0);
      LEXCOUNT_UNROLL for (int s = 0; s < 4; ++s) {
        const __m512 values = _mm512_cvtph_ps(_mm256_loadu_epi16(halves + 32 * s));
        LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
          const __m512 input = _mm512_loadu_ps(columns[c].in + i + 16 * s);
          sums[c][s] = _mm512_fmadd_ps(values, input, sums[c][s]);
        }
      }
    }
    LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
      totals[c][r] = (sums[c][0] + sums[c][1]) + (sums[c][2] + sums[c][3]);
    }
  }
  for (int c = 0; c < kColumns; ++c) {
    _mm512_storeu_ps(columns[c].out + first_row, sum_across(totals[c]));
  }
}

}  // namespace

void multiply_halves_avx512(const Product& product, ggml::Quantize) {
  constexpr decltype(&multiply_tile<1>) by_count[] = {multiply_tile<1>, multiply_tile<2>,
                                                      multiply_tile<3>, multiply_tile<4>};
  const size_t n_columns = product.columns.size();
  for (int64_t row = product.first_row; row < product.end_row; row += kTileRows) {
    for (size_t c = 0; c < n_columns; c += kColumnsAtOnce) {
      const size_t count = std::min<size_t>(kColumnsAtOnce, n_columns - c);
      by_count[count - 1](product, row, &product.columns[c]);
    }
  }
}

}  // namespace lexcount
#endif
