// Attention in one pass over the cache, which is where long texts spend their time. ggml reads the
// cache once for each query head. Here it is read once, in the order it lies in memory, and the
// query heads that share a cached head take each block of it together.
#pragma once

#include <cmath>
#include <numbers>

#include "decoding/kernels.hpp"
#include "decoding/vectors.hpp"
#include "support/power_of_two.hpp"

namespace lexcount {
namespace {

constexpr int kBlockVectors = kBlockCells / kLanes, kHeadsAtOnce = 4;

// One head of one token. Its sums are weighted by e^(score - highest), and are scaled down whenever
// a higher score comes.
struct Query {
  Floats weight;  // the weights so far, still to be added across
  Floats *vector, *sum;
  float highest, slope;
};

// One head's keys or values in a block of cells.
struct CacheBlock {
  const char* first;
  size_t stride;
  int64_t width;
  const char* ahead;  // as many bytes that will soon be needed, to be fetched meanwhile
  size_t ahead_stride;

  // With kPartial, the row ends within this vector, and zeros fill the rest.
  template <bool kPartial>
  LEXCOUNT_INLINE Floats load(int cell, int64_t vector) const {
    const char* at = first + cell * stride + vector * 2 * kLanes;
    if constexpr (!kPartial) return load_halves(at);
    uint16_t padded[kLanes] = {};
    std::memcpy(padded, at, 2 * (width % kLanes));
    return load_halves(padded);
  }
};

// e^x for x <= 0. What is too small to count becomes zero, since subnormal numbers are slow.
LEXCOUNT_INLINE Floats exponential(Floats x) {
  const Floats power = x * std::numbers::log2e_v<float>;
  return power_of_two<Bits>(power < spread(-64) ? spread(-127) : power);
}

LEXCOUNT_INLINE Floats hyperbolic_tangent(Floats x) {
  const Ints negative = x < Floats{};
  const Floats e = exponential(2 * (negative ? x : -x)), size = (1 - e) / (1 + e);
  return negative ? -size : size;
}

template <int kHeads, int kCells, bool kPartial>
LEXCOUNT_INLINE void add_key_products(const Query* queries, const CacheBlock& keys, int cell,
                                      int64_t vector, Floats (&dots)[kHeads][kCells]) {
  LEXCOUNT_UNROLL for (int c = 0; c < kCells; ++c) {
    const Floats key = keys.load<kPartial>(cell + c, vector);
    LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) {
      dots[h][c] = multiply_add(key, queries[h].vector[vector], dots[h][c]);
    }
  }
}

template <int kHeads>
LEXCOUNT_INLINE void score(const Query* queries, const CacheBlock& keys, int n_vectors,
                           Floats (&scores)[kHeads][kBlockVectors]) {
  constexpr int kCells = 5 * kHeads < kRegisters ? 4 : 2;
  const int64_t whole = keys.width / kLanes;
  for (int v = 0; v < n_vectors; ++v) {
    Floats lanes[kHeads][kLanes];
    for (int lane = 0; lane < kLanes; lane += kCells) {
      const int cell = v * kLanes + lane;
      Floats dots[kHeads][kCells] = {};
      LEXCOUNT_UNROLL for (int c = 0; c < kCells; ++c) {
        prefetch(keys.ahead + (cell + c) * keys.ahead_stride, 2 * keys.width);
      }
      for (int64_t i = 0; i < whole; ++i) {
        add_key_products<kHeads, kCells, false>(queries, keys, cell, i, dots);
      }
      if (keys.width % kLanes) [[unlikely]] {
        add_key_products<kHeads, kCells, true>(queries, keys, cell, whole, dots);
      }
      LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) {
        LEXCOUNT_UNROLL for (int c = 0; c < kCells; ++c) lanes[h][lane + c] = dots[h][c];
      }
    }
    LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) scores[h][v] = sum_across(lanes[h]);
  }
}

inline void raise_highest(Query& query, Floats scores, int64_t value_vectors) {
  const float before = query.highest;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (scores[lane] > query.highest) query.highest = scores[lane];
  }
  const Floats factor = exponential(spread(before - query.highest));
  query.weight *= factor;
  for (int64_t i = 0; i < value_vectors; ++i) query.sum[i] *= factor;
}

// Turns scores into weights. A masked cell's is exactly zero, so the cache's length cannot matter.
LEXCOUNT_INLINE void weigh(Query& query, Floats* scores, const Floats* mask, int n_vectors,
                           float softcap, int64_t value_vectors) {
  for (int v = 0; v < n_vectors; ++v) {
    if (softcap != 0) scores[v] = softcap * hyperbolic_tangent(scores[v]);
    scores[v] = multiply_add(mask[v], spread(query.slope), scores[v]);
    if (any_above(scores[v], spread(query.highest))) raise_highest(query, scores[v], value_vectors);
  }
  for (int v = 0; v < n_vectors; ++v) {
    query.weight += scores[v] = exponential(scores[v] - query.highest);
  }
}

template <int kHeads, int kVectors, bool kPartial = false>
LEXCOUNT_INLINE void add_values(Query* queries, const CacheBlock& values, int64_t first,
                                int n_cells, const float* weights) {
  Floats sums[kHeads][kVectors];
  LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) {
    LEXCOUNT_UNROLL for (int i = 0; i < kVectors; ++i) sums[h][i] = queries[h].sum[first + i];
  }
  for (int cell = 0; cell < n_cells; ++cell) {
    prefetch(values.ahead + cell * values.ahead_stride + first * 2 * kLanes, 2 * kLanes * kVectors);
    LEXCOUNT_UNROLL for (int i = 0; i < kVectors; ++i) {
      const Floats value = values.load<kPartial>(cell, first + i);
      LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) {
        sums[h][i] = multiply_add(value, spread(weights[h * kBlockCells + cell]), sums[h][i]);
      }
    }
  }
  LEXCOUNT_UNROLL for (int h = 0; h < kHeads; ++h) {
    LEXCOUNT_UNROLL for (int i = 0; i < kVectors; ++i) queries[h].sum[first + i] = sums[h][i];
  }
}

template <int kHeads>
void attend_to_block(Query* queries, CacheBlock keys, CacheBlock values, const Floats* mask,
                     int n_vectors, float softcap) {
  Floats scores[kHeads][kBlockVectors];
  score<kHeads>(queries, keys, n_vectors, scores);
  for (int h = 0; h < kHeads; ++h) {
    weigh(queries[h], scores[h], mask, n_vectors, softcap, parts(values.width, kLanes));
  }
  constexpr int kVectors = 5 * kHeads < kRegisters ? 4 : 2;
  const float* weights = reinterpret_cast<const float*>(scores);
  const int n_cells = n_vectors * kLanes;
  int64_t i = 0;
  for (; (i + kVectors) * kLanes <= values.width; i += kVectors) {
    add_values<kHeads, kVectors>(queries, values, i, n_cells, weights);
  }
  for (; (i + 1) * kLanes <= values.width; ++i) {
    add_values<kHeads, 1>(queries, values, i, n_cells, weights);
  }
  if (values.width % kLanes) add_values<kHeads, 1, true>(queries, values, i, n_cells, weights);
}

// ALiBi's slopes fall geometrically. Heads past a power of two take the steps in between.
inline float alibi_slope(float max_bias, int64_t head, int64_t n_heads) {
  int64_t round = 1;
  while (2 * round <= n_heads) round *= 2;
  const float steps = head < round ? head + 1.0f : head - round + 0.5f;
  return exp2f(-max_bias * steps / static_cast<float>(round));
}

inline CacheBlock cache_block(const Attention& job, const ggml::Tensor& cache, int64_t cell,
                              int64_t head) {
  const char* first = cache.row<char>(cell, head, job.sequence);
  const size_t stride = cache.stride[1], row_bytes = 2 * cache.shape[0];
  CacheBlock block{first, stride, cache.shape[0], first + kBlockCells * stride, stride};
  // If all heads are ours, each fetches its share of the next block from end to end, which memory
  // serves faster than the strips that the head itself will read.
  if (stride == (job.end_head - job.first_head) * row_bytes) {
    block.ahead = cache.row<char>(cell + kBlockCells, 0, job.sequence);
    block.ahead += head * kBlockCells * row_bytes;
    block.ahead_stride = row_bytes;
  }
  return block;
}

inline void attend(const Attention& job) {
  const int64_t key_width = job.keys->shape[0], value_width = job.values->shape[0];
  const int64_t key_vectors = parts(key_width, kLanes), value_vectors = parts(value_width, kLanes);
  const int64_t n_heads = job.queries->shape[2], group = n_heads / job.keys->shape[2];
  const int64_t each_token = (job.end_head - job.first_head) * group;
  const int64_t n_queries = (job.end_token - job.first_token) * each_token;
  const float softcap = job.options.softcap;
  const float scale = softcap != 0 ? job.options.scale / softcap : job.options.scale;

  const size_t bytes = n_queries * (sizeof(Query) + (key_vectors + value_vectors) * sizeof(Floats));
  Query* const queries = static_cast<Query*>(std::memset(scratch(bytes), 0, bytes));
  Floats* unused = reinterpret_cast<Floats*>(queries + n_queries);
  const auto for_each_query = [&](auto visit) {
    for (int64_t i = 0; i < n_queries; ++i) {
      visit(queries[i], job.first_token + i / each_token, job.first_head * group + i % each_token);
    }
  };
  for_each_query([&](Query& query, int64_t token, int64_t head) {
    query.vector = unused, query.sum = unused + key_vectors;
    unused += key_vectors + value_vectors;
    std::memcpy(query.vector, job.queries->row<float>(token, head, job.sequence), 4 * key_width);
    for (int64_t i = 0; i < key_vectors; ++i) query.vector[i] *= scale;
    query.slope = job.options.max_bias > 0 ? alibi_slope(job.options.max_bias, head, n_heads) : 1;
    query.highest = job.sinks ? job.sinks[head] : -1e30f;
    query.weight[0] = job.sinks ? 1 : 0;
  });

  constexpr decltype(&attend_to_block<1>) by_heads[kHeadsAtOnce] = {
      attend_to_block<1>, attend_to_block<2>, attend_to_block<3>, attend_to_block<4>};
  const int64_t mask_sequence = job.sequence % job.mask->shape[3];
  for (int64_t cell = 0; cell < job.keys->shape[1]; cell += kBlockCells) {
    for (int64_t token = job.first_token; token < job.end_token; ++token) {
      Floats mask[kBlockVectors];
      int n_vectors = 0;
      for (int v = 0; v < kBlockVectors; ++v) {
        mask[v] = load_halves(job.mask->row<uint16_t>(token, 0, mask_sequence) + cell + v * kLanes);
        if (any_above(mask[v], spread(-INFINITY))) n_vectors = v + 1;
      }
      Query* next = queries + (token - job.first_token) * each_token;
      for (int64_t head = job.first_head; n_vectors && head < job.end_head; ++head) {
        const CacheBlock keys = cache_block(job, *job.keys, cell, head);
        const CacheBlock values = cache_block(job, *job.values, cell, head);
        for (int64_t left = group, n; left; left -= n, next += n) {
          n = even_part(left, kHeadsAtOnce);
          by_heads[n - 1](next, keys, values, mask, n_vectors, softcap);
        }
      }
    }
  }

  for_each_query([&](Query& query, int64_t token, int64_t head) {
    float weight = 0;
    for (int lane = 0; lane < kLanes; ++lane) weight += query.weight[lane];
    for (int64_t i = 0; i < value_vectors; ++i) query.sum[i] *= weight == 0 ? 0 : 1 / weight;
    const int64_t n_tokens = job.queries->shape[1];
    float* const out = job.out->row<float>(head + (job.sequence * n_tokens + token) * n_heads);
    std::memcpy(out, query.sum, 4 * value_width);
  });
}

}  // namespace
}  // namespace lexcount
