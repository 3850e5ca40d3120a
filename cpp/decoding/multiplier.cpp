#include "decoding/multiplier.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace lexcount {

Multiplier::Multiplier(const FindSymbol& find, [[maybe_unused]] int most_bits)
    : traits_(reinterpret_cast<decltype(traits_)>(find("ggml_get_type_traits_cpu"))),
      row_bytes_(reinterpret_cast<decltype(row_bytes_)>(find("ggml_row_size"))) {
  // Nothing is called through the traits until they are seen to hold ggml's own functions.
  const ggml::Traits& q8 = *traits_(ggml::kQ8_0);
  if (reinterpret_cast<uintptr_t>(q8.quantize) != find("quantize_row_q8_0") ||
      reinterpret_cast<uintptr_t>(q8.dot) != find("ggml_vec_dot_q8_0_q8_0") ||
      q8.partner != ggml::kQ8_0) {
    throw std::runtime_error("its table of dot products has an unknown layout");
  }
  reinterpret_cast<void (*)()>(find("ggml_cpu_init"))();
#ifdef LEXCOUNT_X86_PRODUCTS
  const auto consider = [&](int bits, ProductKernel* q8, ProductKernel* halves) {
    if (bits <= most_bits && agrees_with_dots(ggml::kQ8_0, q8)) q8_ = {q8, bits};
    if (bits <= most_bits && agrees_with_dots(ggml::kF16, halves)) halves_ = {halves, bits};
  };
  // Every processor with both of these has F16C too, which not every compiler can ask about.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  consider(256, multiply_q8_avx2, multiply_halves_avx2);
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    consider(512, multiply_q8_avx512, multiply_halves_avx512);
  }
#endif
}

bool Multiplier::supports(ggml::Type type) const {
  return traits_(type)->dot && traits_(traits_(type)->partner)->quantize;
}

void Multiplier::multiply(ggml::Type type, Product product) const {
  const Kernel kernel = kernel_for(type);
  if (kernel.multiply && (type == ggml::kQ8_0 || product.width % kHalfStep == 0)) {
    Product tiles = product;
    tiles.end_row -= (product.end_row - product.first_row) % kTileRows;
    kernel.multiply(tiles, traits_(type)->quantize);
    product.first_row = tiles.end_row;
  }
  if (product.first_row < product.end_row) multiply_by_dots(type, product);
}

// What ggml does for a lone token. For a batch it picks other kernels, which round differently.
void Multiplier::multiply_by_dots(ggml::Type type, const Product& product) const {
  const ggml::Traits& traits = *traits_(type);
  const size_t input_bytes = row_bytes_(traits.partner, product.width);
  const bool converted = traits.partner != ggml::kF32;
  thread_local std::vector<char> scratch;
  scratch.resize(std::max(scratch.size(), input_bytes * product.columns.size()));
  char* const inputs = scratch.data();
  for (size_t c = 0; converted && c < product.columns.size(); ++c) {
    traits_(traits.partner)
        ->quantize(product.columns[c].in, inputs + c * input_bytes, product.width);
  }
  for (int64_t tile = product.first_row; tile < product.end_row; tile += kTileRows) {
    const int64_t end = std::min(tile + kTileRows, product.end_row);
    for (size_t c = 0; c < product.columns.size(); ++c) {
      const Column& column = product.columns[c];
      const void* input = column.in;
      if (converted) input = inputs + c * input_bytes;
      for (int64_t row = tile; row < end; ++row) {
        traits.dot(static_cast<int>(product.width), column.out + row, 0, product.row(row), 0, input,
                   0, 1);
      }
    }
  }
}

bool Multiplier::agrees_with_dots(ggml::Type type, ProductKernel* kernel) const {
  constexpr int64_t kWidth = 3 * kHalfStep, kRows = 2 * kTileRows;
  std::vector<float> values((kRows + 1) * kWidth), ours(kRows), theirs(kRows);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i));
  std::vector<char> matrix(row_bytes_(type, kRows * kWidth));
  traits_(type)->quantize(values.data(), matrix.data(), kRows * kWidth);
  Column column{&values[kRows * kWidth], ours.data()};
  const Product product{matrix.data(), row_bytes_(type, kWidth), 0, kRows, kWidth, {&column, 1}};
  kernel(product, traits_(type)->quantize);
  column.out = theirs.data();
  multiply_by_dots(type, product);
  return ours == theirs;
}

}  // namespace lexcount
