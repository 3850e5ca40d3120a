// The kernels for machines without AVX-512. Each output is summed as in ggml's AVX2 dot products,
// but a row of the matrix is loaded once for several columns.
#include "decoding/product.hpp"

#ifdef LEXCOUNT_X86_PRODUCTS
#include <vector>

#include "decoding/x86.hpp"

namespace lexcount {
namespace {

constexpr int kLanes = 8;

// Lane r of the result is the sum of rows[r]'s lanes: halves first, neighbours last.
LEXCOUNT_FOR_AVX2 inline __m256 sum_across(const __m256* rows) {
  __m256 fours[4], twos[2];
  LEXCOUNT_UNROLL for (int r = 0; r < 4; ++r) {
    fours[r] = _mm256_permute2f128_ps(rows[r], rows[r + 4], 0x20) +
               _mm256_permute2f128_ps(rows[r], rows[r + 4], 0x31);
  }
  LEXCOUNT_UNROLL for (int i = 0; i < 2; ++i) {
    twos[i] = _mm256_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0x44) +
              _mm256_shuffle_ps(fours[2 * i], fours[2 * i + 1], 0xEE);
  }
  return _mm256_shuffle_ps(twos[0], twos[1], 0x88) + _mm256_shuffle_ps(twos[0], twos[1], 0xDD);
}

// One block of up to eight columns.
struct alignas(32) Inputs {
  __m256i values[kLanes];
  float scales[kLanes];
};

template <int kColumns>
LEXCOUNT_FOR_AVX2 void q8_tile(const Product& product, int64_t first_row, const Inputs* inputs,
                               std::span<const Column> columns) {
  const int64_t n_blocks = product.width / kQ8Values;
  for (int64_t row = first_row; row < first_row + kTileRows; ++row) {
    const auto* weights = reinterpret_cast<const Q8Block*>(product.row(row));
    const char* ahead = product.row(row + kTileRows);
    __m256 sums[kLanes] = {};
    for (int64_t b = 0; b < n_blocks; ++b) {
      _mm_prefetch(ahead + b * sizeof(Q8Block), _MM_HINT_T1);
      const __m256i values = load_values(weights[b]), sizes = _mm256_abs_epi8(values);
      // Through memory, since a load spreads a scale over the lanes for free.
      volatile __m256 scales =
          _mm256_load_ps(inputs[b].scales) *
          _mm256_cvtph_ps(_mm_set1_epi16(static_cast<short>(weights[b].scale)));
      LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
        const __m256i pairs =
            _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(inputs[b].values[c], values));
        const __m256 dots = _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        sums[c] = _mm256_fmadd_ps(_mm256_set1_ps(scales[c]), dots, sums[c]);
      }
    }
    const __m256 totals = sum_across(sums);
    for (size_t c = 0; c < columns.size(); ++c) columns[c].out[row] = totals[c];
  }
}

LEXCOUNT_FOR_AVX2 void prepare_input(const Q8Block* stored, int64_t n_blocks, Inputs* out,
                                     int lane) {
  for (int64_t b = 0; b < n_blocks; ++b) {
    out[b].values[lane] = load_values(stored[b]);
    out[b].scales[lane] = _cvtsh_ss(stored[b].scale);
  }
}

template <int kColumns>
LEXCOUNT_FOR_AVX2 void halves_tile(const Product& product, int64_t first_row,
                                   const Column* columns) {
  const size_t ahead = bytes_ahead(product);
  __m256 totals[kColumns][kLanes];
  for (int r = 0; r < kLanes; ++r) {
    const auto* halves = reinterpret_cast<const __m128i*>(product.row(first_row + r));
    __m256 sums[kColumns][4] = {};
    for (int64_t i = 0; i < product.width; i += 4 * kLanes, halves += 4) {
      _mm_prefetch(reinterpret_cast<const char*>(halves) + ahead, _MM_HINT_T0);
      LEXCOUNT_UNROLL for (int s = 0; s < 4; ++s) {
        const __m256 values = _mm256_cvtph_ps(_mm_loadu_si128(halves + s));
        LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
          const __m256 input = _mm256_loadu_ps(columns[c].in + i + kLanes * s);
          sums[c][s] = _mm256_fmadd_ps(values, input, sums[c][s]);
        }
      }
    }
    LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
      totals[c][r] = (sums[c][0] + sums[c][1]) + (sums[c][2] + sums[c][3]);
    }
  }
  for (int c = 0; c < kColumns; ++c) {
    _mm256_storeu_ps(columns[c].out + first_row, sum_across(totals[c]));
  }
}

}  // namespace

void multiply_q8_avx2(const Product& product, ggml::Quantize quantize) {
  constexpr decltype(&q8_tile<1>) by_pairs[] = {q8_tile<2>, q8_tile<4>, q8_tile<6>, q8_tile<8>};
  const int64_t n_blocks = product.width / kQ8Values;
  const size_t n_columns = product.columns.size();
  thread_local std::vector<Q8Block> stored;
  thread_local std::vector<Inputs> inputs;
  stored.resize(std::max<size_t>(stored.size(), n_blocks));
  inputs.resize(std::max<size_t>(inputs.size(), n_blocks * (n_columns / kLanes + 1)));
  for (size_t c = 0; c < n_columns; ++c) {
    quantize(product.columns[c].in, stored.data(), product.width);
    prepare_input(stored.data(), n_blocks, &inputs[c / kLanes * n_blocks], c % kLanes);
  }
  for (int64_t row = product.first_row; row < product.end_row; row += kTileRows) {
    for (size_t c = 0; c < n_columns; c += kLanes) {
      const auto columns = product.columns.subspan(c, std::min<size_t>(kLanes, n_columns - c));
      by_pairs[(columns.size() - 1) / 2](product, row, &inputs[c / kLanes * n_blocks], columns);
    }
  }
}

void multiply_halves_avx2(const Product& product, ggml::Quantize) {
  constexpr decltype(&halves_tile<1>) by_count[] = {halves_tile<1>, halves_tile<2>, halves_tile<3>};
  const size_t n_columns = product.columns.size();
  for (int64_t row = product.first_row; row < product.end_row; row += kLanes) {
    for (size_t c = 0; c < n_columns; c += std::size(by_count)) {
      by_count[std::min(std::size(by_count), n_columns - c) - 1](product, row, &product.columns[c]);
    }
  }
}

}  // namespace lexcount
#endif
