// Q8_0 weights times a batch. ggml's x86 dot product keeps eight running sums, one for each four
// bytes of a block. Here the same eight sums are kept for sixteen rows at once, a row to a lane.
#include "decoding/product.hpp"

#ifdef LEXCOUNT_X86_PRODUCTS
#include <vector>

#include "decoding/x86.hpp"

namespace lexcount {
namespace {

constexpr int kSums = 8, kColumnsAtOnce = 3;

// VNNI multiplies unsigned bytes by signed ones, so weights are raised by 128 and each sum starts
// from `offsets`, which take that back.
struct InputBlock {
  int32_t values[kSums];
  int32_t offsets[kSums];
  float scale;
};

struct alignas(64) TileBlock {
  int32_t values[kSums][kTileRows];
  uint16_t scales[kTileRows];
};

LEXCOUNT_FOR_AVX512 void prepare_input(const Q8Block* stored, int64_t n_blocks, InputBlock* out) {
  const __m256i zero = _mm256_setzero_si256();
  for (int64_t b = 0; b < n_blocks; ++b) {
    const __m256i values = load_values(stored[b]);
    const __m256i excess = _mm256_dpbusd_epi32(zero, _mm256_set1_epi8(-128), values);
    _mm256_storeu_epi32(out[b].values, values);
    _mm256_storeu_epi32(out[b].offsets, _mm256_sub_epi32(zero, excess));
    out[b].scale = _cvtsh_ss(stored[b].scale);
  }
}

// Rows r and r + 8 share a register, and each half is transposed as 8 x 8 groups of four bytes.
LEXCOUNT_FOR_AVX512 void transpose(const char* first, size_t row_stride, TileBlock& out) {
  __m512i rows[8], pairs[8], quads[8];
  LEXCOUNT_UNROLL for (int r = 0; r < 8; ++r) {
    const auto& low = *reinterpret_cast<const Q8Block*>(first + r * row_stride);
    const auto& high = *reinterpret_cast<const Q8Block*>(first + (r + 8) * row_stride);
    rows[r] = _mm512_inserti64x4(_mm512_castsi256_si512(load_values(low)), load_values(high), 1);
    rows[r] = _mm512_xor_si512(rows[r], _mm512_set1_epi8(-128));
    out.scales[r] = low.scale;
    out.scales[r + 8] = high.scale;
  }
  LEXCOUNT_UNROLL for (int r = 0; r < 8; r += 2) {
    pairs[r] = _mm512_unpacklo_epi32(rows[r], rows[r + 1]);
    pairs[r + 1] = _mm512_unpackhi_epi32(rows[r], rows[r + 1]);
  }
  LEXCOUNT_UNROLL for (int r = 0; r < 8; r += 2) {
    const int from = (r & 4) + (r & 2) / 2;
    quads[r] = _mm512_unpacklo_epi64(pairs[from], pairs[from + 2]);
    quads[r + 1] = _mm512_unpackhi_epi64(pairs[from], pairs[from + 2]);
  }
  const __m512i even = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
  const __m512i odd = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
  LEXCOUNT_UNROLL for (int s = 0; s < 4; ++s) {
    _mm512_store_si512(out.values[s], _mm512_permutex2var_epi64(quads[s], even, quads[s + 4]));
    _mm512_store_si512(out.values[s + 4], _mm512_permutex2var_epi64(quads[s], odd, quads[s + 4]));
  }
}

struct Tile {
  const TileBlock* blocks;
  int64_t n_blocks, first_row;
  const char* ahead;  // the next tile's weights, fetched `lines` cache lines a block
  int lines;
};

inline const char* prefetch(const char* ahead, int lines) {
  for (int line = 0; line < lines; ++line, ahead += 64) _mm_prefetch(ahead, _MM_HINT_T1);
  return ahead;
}

template <int kColumns>
LEXCOUNT_FOR_AVX512 void multiply_tile(Tile& tile, const InputBlock* inputs,
                                       const Column* columns) {
  __m512 sums[kColumns][kSums] = {};
  const char* ahead = tile.ahead;
  for (int64_t b = 0; b < tile.n_blocks; ++b) {
    ahead = prefetch(ahead, tile.lines);
    const TileBlock& weights = tile.blocks[b];
    const __m512 row_scales = _mm512_cvtph_ps(_mm256_loadu_epi16(weights.scales));
    __m512 scales[kColumns];
    LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
      scales[c] = _mm512_mul_ps(row_scales, _mm512_set1_ps(inputs[c * tile.n_blocks + b].scale));
    }
    LEXCOUNT_UNROLL for (int s = 0; s < kSums; ++s) {
      const __m512i raised = _mm512_load_si512(weights.values[s]);
      LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
        const InputBlock& input = inputs[c * tile.n_blocks + b];
        const __m512i dots = _mm512_dpbusd_epi32(_mm512_set1_epi32(input.offsets[s]), raised,
                                                 _mm512_set1_epi32(input.values[s]));
        sums[c][s] = _mm512_fmadd_ps(scales[c], _mm512_cvtepi32_ps(dots), sums[c][s]);
      }
    }
  }
  tile.ahead = ahead;
  LEXCOUNT_UNROLL for (int c = 0; c < kColumns; ++c) {
    const __m512* s = sums[c];
    _mm512_storeu_ps(columns[c].out + tile.first_row,
                     ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])));
  }
}

}  // namespace

void multiply_q8_avx512(const Product& product, ggml::Quantize quantize) {
  const int64_t n_blocks = product.width / kQ8Values, n_columns = std::ssize(product.columns);
  thread_local std::vector<Q8Block> stored;
  thread_local std::vector<InputBlock> inputs;
  thread_local std::vector<TileBlock> blocks;
  if (std::ssize(inputs) < n_blocks * n_columns) inputs.resize(n_blocks * n_columns);
  if (std::ssize(blocks) < n_blocks) blocks.resize(n_blocks), stored.resize(n_blocks);
  for (int64_t c = 0; c < n_columns; ++c) {
    quantize(product.columns[c].in, stored.data(), product.width);
    prepare_input(stored.data(), n_blocks, &inputs[c * n_blocks]);
  }
  const int64_t passes = 1 + (n_columns + kColumnsAtOnce - 1) / kColumnsAtOnce;
  const int lines = static_cast<int>(kTileRows * sizeof(Q8Block) / 64 / passes + 1);
  TileBlock* const tile_blocks = blocks.data();
  const InputBlock* const all_inputs = inputs.data();
  for (int64_t row = product.first_row; row < product.end_row; row += kTileRows) {
    Tile tile{tile_blocks, n_blocks, row, product.row(row + kTileRows), lines};
    for (int64_t b = 0; b < n_blocks; ++b) {
      tile.ahead = prefetch(tile.ahead, lines);
      transpose(product.row(row) + b * sizeof(Q8Block), product.row_stride, tile_blocks[b]);
    }
    for (int64_t c = 0; c < n_columns; c += kColumnsAtOnce) {
      const auto multiply = n_columns - c == 1   ? multiply_tile<1>
                            : n_columns - c == 2 ? multiply_tile<2>
                                                 : multiply_tile<kColumnsAtOnce>;
      multiply(tile, all_inputs + c * n_blocks, &product.columns[c]);
    }
  }
}

}  // namespace lexcount
#endif
