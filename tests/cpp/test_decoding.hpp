// The decoding kernels on buffers of their exact size, for the sanitizers and for Arm. Python's
// tests hold their results against ggml's on the processor that they run on.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "decoding/kernels.hpp"

namespace lexcount {

template <typename T>
ggml::Tensor tensor_over(std::vector<T>& data, int64_t width, int64_t rows, int64_t heads) {
  ggml::Tensor tensor{};
  tensor.shape[0] = width, tensor.shape[1] = rows, tensor.shape[2] = heads, tensor.shape[3] = 1;
  tensor.stride[1] = heads * width * sizeof(T), tensor.stride[2] = width * sizeof(T);
  data.resize(width * rows * heads);
  tensor.data = reinterpret_cast<char*>(data.data());
  return tensor;
}

inline bool attention_follows_its_definition(const DecodingKernels& kernels, int64_t group,
                                             int64_t width, float softcap) {
  constexpr int64_t kTokens = 3, kCached = 2, kCells = 3 * kBlockCells, kSeen = 70;
  constexpr uint16_t kMasked = 0xFC00;
  const auto value = [](uint16_t half) {
    return std::ldexp((half >> 15 ? -1 : 1) * (1024 + (half & 1023)), (half >> 10 & 31) - 25);
  };
  const int64_t heads = kCached * group;
  std::vector<float> queries, out;
  std::vector<uint16_t> keys, values, mask;
  const ggml::Tensor q = tensor_over(queries, width, kTokens, heads),
                     k = tensor_over(keys, width, kCells, kCached),
                     v = tensor_over(values, width, kCells, kCached),
                     m = tensor_over(mask, kCells, kTokens, 1),
                     o = tensor_over(out, width, heads * kTokens, 1);
  std::mt19937 random(2);
  for (float& x : queries) x = std::normal_distribution<float>()(random);
  for (auto* cache : {&keys, &values}) {
    for (uint16_t& half : *cache) half = (random() & 0x8FFF) | 0x3000;  // from 1/8 to 2 in size
  }
  for (int64_t i = 0; i < std::ssize(mask); ++i) {
    mask[i] = i % kCells < kSeen + i / kCells ? 0 : kMasked;
  }
  const ggml::AttentionOptions options{0.25f, 0, softcap, ggml::kF32Sums, 0};
  kernels.attend({&q, &k, &v, &m, &o, nullptr, options, 0, 0, kTokens, 0, kCached});

  for (int64_t row = 0; row < kTokens * heads; ++row) {
    const int64_t token = row / heads, head = row % heads;
    std::vector<double> sums(width);
    double total = 0;
    for (int64_t cell = 0; cell < kSeen + token; ++cell) {
      const uint16_t* key = k.row<uint16_t>(cell, head / group);
      double score = 0;
      for (int64_t i = 0; i < width; ++i) score += 0.25 * queries[row * width + i] * value(key[i]);
      const double weight = std::exp(softcap ? softcap * std::tanh(score / softcap) : score);
      total += weight;
      for (int64_t i = 0; i < width; ++i) {
        sums[i] += weight * value(v.row<uint16_t>(cell, head / group)[i]);
      }
    }
    for (int64_t i = 0; i < width; ++i) {
      if (!(std::abs(out[row * width + i] - sums[i] / total) < 1e-5)) return false;
    }
  }
  return true;
}

inline bool product_ignores_its_batch(ProductKernel* kernel, int64_t width, size_t row_bytes) {
  constexpr int64_t kRows = kRowStep + 5, kColumns = 7;
  std::mt19937 random(3);
  std::vector<char> matrix(kRows * row_bytes);
  for (char& byte : matrix) byte = static_cast<char>(random() & 0x3F);  // finite as any scale
  std::vector<float> inputs(kColumns * width), together(kColumns * kRows), alone(kRows);
  for (float& x : inputs) x = std::normal_distribution<float>()(random);
  std::vector<Column> columns;
  for (int64_t c = 0; c < kColumns; ++c)
    columns.push_back({&inputs[c * width], &together[c * kRows]});
  kernel({matrix.data(), row_bytes, kRows, width, 0, kRows, columns});
  const Column first{inputs.data(), alone.data()};
  kernel({matrix.data(), row_bytes, kRows, width, 0, kRows, {&first, 1}});
  return alone.back() != 0 && std::equal(alone.begin(), alone.end(), together.begin());
}

template <typename Check>
void check_decoding(Check check) {
  using namespace ggml;
  const struct {
    Type type;
    int weights, bytes;
  } blocks[] = {{kQ4_0, 32, 18},    {kQ4_1, 32, 20},   {kQ5_0, 32, 22},   {kQ5_1, 32, 24},
                {kQ8_0, 32, 34},    {kIQ4_NL, 32, 18}, {kMXFP4, 32, 17},  {kQ2_K, 256, 84},
                {kQ3_K, 256, 110},  {kQ4_K, 256, 144}, {kQ5_K, 256, 176}, {kQ6_K, 256, 210},
                {kIQ4_XS, 256, 136}};
  for (const DecodingKernels* kernels : decoding_kernels()) {
    const std::string name = kernels->name;
    for (int group = 1; kernels->attend && group <= 5; ++group) {
      check(attention_follows_its_definition(*kernels, group, 64, 0), name + " attention");
      check(attention_follows_its_definition(*kernels, group, 87, 2), name + " capped attention");
    }
    for (const auto& [type, weights, bytes] : blocks) {
      if (!kernels->product_for) break;
      check(product_ignores_its_batch(kernels->product_for(type), 9 * weights, 9 * bytes),
            name + " product of type " + std::to_string(type));
    }
  }
}

}  // namespace lexcount
