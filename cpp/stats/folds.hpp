// How each type's tokens are spread over the sixteen folds of a corpus, in bounded memory.
//
// The commonest types have an exact count in every fold. A rarer type has four bytes, which say
// what folds hold it and how many passages do. A type seen once needs no record of its own.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stats/spectrum.hpp"

namespace lexcount {

constexpr size_t kFolds = 16;
constexpr size_t kHalves = 2 * (kFolds - 1);

// Passages, cut into blocks wherever a fold ends inside one.
struct FoldedPassages {
  std::span<const uint32_t> ranks;
  std::span<const int64_t> passage_offsets, block_offsets, block_folds;
};

// Which of the rarer types have a record: bit i of `kept` stands for the i-th of them, and
// before[w] counts the bits that are set before word w.
struct RareIndex {
  std::span<const uint64_t> kept;
  std::span<const uint32_t> before;
  uint32_t first_single;  // the rank from which every type is seen once
};

struct RareRecord {
  uint16_t folds;     // a bit for each
  uint16_t passages;  // up to kMostPassages
  static constexpr uint16_t kMostPassages = 0x7FFF;
};

struct FoldTables {
  std::span<int64_t> common_counts;  // by fold, then by rank
  std::span<int64_t> common_passages;
  std::span<RareRecord> rare;
  std::span<int64_t> rare_tokens, singles;  // by fold
};

void tally_folds(const FoldedPassages& batch, const RareIndex& index, const FoldTables& tables);

// A run of records whose types share one count. Each record stands for `weight` types.
struct RareRun {
  double count, records, weight;
};

// The spectra of the halves. Half 2i has the folds f for which (i + 1) & f has an even number of
// bits, and half 2i + 1 the others. A rarer type gives one token to each fold that holds it, and
// shares the rest among those folds as the rarer types do in all.
std::vector<Spectrum> spectra_of_halves(const FoldTables& tables, std::span<const RareRun> runs);

// The types among the first n[j] tokens of several texts, each made by laying some of sixteen equal
// blocks end to end. `orders` lists each text's eight blocks, and `types` gets a row for each.
void growth_of_halves(std::span<const uint32_t> ranks, std::span<const int64_t> orders,
                      std::span<const int64_t> n, double* types);

}  // namespace lexcount
