#include "stats/folds.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/bits.hpp"

namespace lexcount {
namespace {

constexpr uint16_t kInThisPassage = RareRecord::kMostPassages + 1;

class FoldCounter {
 public:
  FoldCounter(const RareIndex& index, const FoldTables& tables)
      : index_(index), tables_(tables), last_passage_(tables.common_passages.size()) {}

  void add_block(std::span<const uint32_t> ranks, size_t fold, uint32_t passage) {
    // Sorting the tokens into two lists first spares the loops a branch that cannot be foreseen.
    constexpr size_t kAtOnce = 1024;
    const size_t n_common = last_passage_.size();
    for (size_t start = 0; start < ranks.size(); start += kAtOnce) {
      uint32_t common[kAtOnce], rare[kAtOnce];
      size_t commons = 0, rares = 0;
      for (const uint32_t rank : ranks.subspan(start, std::min(kAtOnce, ranks.size() - start))) {
        common[commons] = rare[rares] = rank;
        commons += rank < n_common;
        rares += rank >= n_common;
      }
      int64_t* counts = tables_.common_counts.data() + fold * n_common;
      for (const uint32_t rank : std::span(common, commons)) {
        ++counts[rank];
        tables_.common_passages[rank] += last_passage_[rank] != passage;
        last_passage_[rank] = passage;
      }
      add_rare(std::span(rare, rares), fold);
    }
  }

  void end_passage() {
    for (const uint32_t slot : in_passage_) {
      uint16_t& passages = tables_.rare[slot].passages;
      passages &= RareRecord::kMostPassages;
      passages += passages < RareRecord::kMostPassages;
    }
    in_passage_.clear();
  }

 private:
  void add_rare(std::span<uint32_t> ranks, size_t fold) {
    size_t kept = 0;
    int64_t singles = 0;
    for (const uint32_t rank : ranks) {
      if (rank >= index_.first_single) {
        ++singles;
        continue;
      }
      const size_t bit = rank - last_passage_.size();
      const uint64_t up_to = index_.kept[bit / 64] << (63 - bit % 64);
      if (up_to >> 63 == 0) continue;
      ranks[kept] = index_.before[bit / 64] + static_cast<uint32_t>(std::popcount(up_to)) - 1;
      prefetch(&tables_.rare[ranks[kept++]]);
    }
    tables_.singles[fold] += singles;
    tables_.rare_tokens[fold] += static_cast<int64_t>(ranks.size()) - singles;
    for (const uint32_t slot : ranks.first(kept)) {
      RareRecord& record = tables_.rare[slot];
      record.folds |= static_cast<uint16_t>(1 << fold);
      if (!(record.passages & kInThisPassage)) in_passage_.push_back(slot);
      record.passages |= kInThisPassage;
    }
  }

  const RareIndex& index_;
  const FoldTables& tables_;
  std::vector<uint32_t> last_passage_, in_passage_;
};

constexpr auto kEvenHalves = [] {
  std::array<uint16_t, kFolds - 1> halves{};
  for (unsigned pair = 0; pair + 1 < kFolds; ++pair) {
    for (unsigned fold = 0; fold < kFolds; ++fold) {
      if (std::popcount((pair + 1) & fold) % 2 == 0)
        halves[pair] |= static_cast<uint16_t>(1 << fold);
    }
  }
  return halves;
}();

// The Walsh-Hadamard transform gives each half's count less its complement's, all at once.
void add_common(const FoldTables& tables, std::vector<SpectrumBuilder>& halves) {
  const size_t n_common = tables.common_counts.size() / kFolds;
  for (size_t rank = 0; rank < n_common; ++rank) {
    int64_t sums[kFolds];
    for (size_t fold = 0; fold < kFolds; ++fold)
      sums[fold] = tables.common_counts[fold * n_common + rank];
    for (size_t bit = 1; bit < kFolds; bit *= 2) {
      for (size_t fold = 0; fold < kFolds; ++fold) {
        if (fold & bit) continue;
        const int64_t other = sums[fold | bit];
        sums[fold | bit] = sums[fold] - other;
        sums[fold] += other;
      }
    }
    for (size_t pair = 0; pair + 1 < kFolds; ++pair) {
      halves[2 * pair].add(static_cast<double>((sums[0] + sums[pair + 1]) / 2));
      halves[2 * pair + 1].add(static_cast<double>((sums[0] - sums[pair + 1]) / 2));
    }
  }
}

void add_rare(const FoldTables& tables, std::span<const RareRun> runs,
              std::vector<SpectrumBuilder>& halves) {
  if (tables.rare.empty()) return;
  std::vector<double> tokens_in(size_t{1} << kFolds);  // by set of folds
  std::vector<uint8_t> size_of(tokens_in.size());
  for (unsigned set = 1; set < tokens_in.size(); ++set) {
    tokens_in[set] =
        tokens_in[set & (set - 1)] + static_cast<double>(tables.rare_tokens[std::countr_zero(set)]);
    size_of[set] = size_of[set & (set - 1)] + 1;
  }
  // Counts are whole, so what rounding takes from one type goes to the next. Sorting each run
  // keeps that from depending on the order of the types.
  std::array<double, kFolds - 1> owed{};
  std::vector<uint16_t> sets;
  const RareRecord* record = tables.rare.data();
  for (const RareRun& run : runs) {
    sets.resize(static_cast<size_t>(run.records));
    for (uint16_t& set : sets) set = record++->folds;
    std::ranges::sort(sets);
    for (size_t begin = 0, end; begin < sets.size(); begin = end) {
      const uint16_t set = sets[begin];
      for (end = begin; end < sets.size() && sets[end] == set;) ++end;
      const double types = std::round(run.weight * static_cast<double>(end)) -
                           std::round(run.weight * static_cast<double>(begin));
      const double spare = (run.count - size_of[set]) / tokens_in[set];
      for (size_t pair = 0; pair + 1 < kFolds; ++pair) {
        const unsigned inside = set & kEvenHalves[pair];
        const double count =
            inside == set ? run.count : size_of[inside] + spare * tokens_in[inside];
        const auto below = static_cast<double>(static_cast<int64_t>(count));
        owed[pair] += (count - below) * types;
        const double raised = std::min(static_cast<double>(static_cast<int64_t>(owed[pair])),
                                       count > below ? types : 0);
        owed[pair] -= raised;
        halves[2 * pair].add(below, types - raised);
        halves[2 * pair + 1].add(run.count - below, types - raised);
        if (raised == 0) continue;
        halves[2 * pair].add(below + 1, raised);
        halves[2 * pair + 1].add(run.count - below - 1, raised);
      }
    }
  }
}

}  // namespace

void tally_folds(const FoldedPassages& batch, const RareIndex& index, const FoldTables& tables) {
  FoldCounter counter(index, tables);
  uint32_t passage = 1;
  for (size_t block = 0; block < batch.block_folds.size(); ++block) {
    const int64_t begin = batch.block_offsets[block], end = batch.block_offsets[block + 1];
    counter.add_block(batch.ranks.subspan(begin, end - begin), batch.block_folds[block], passage);
    if (end == batch.passage_offsets[passage]) {
      counter.end_passage();
      ++passage;
    }
  }
}

std::vector<Spectrum> spectra_of_halves(const FoldTables& tables, std::span<const RareRun> runs) {
  const size_t tallied = std::max<size_t>(tables.common_counts.size() / kFolds / 4, 64);
  std::vector<SpectrumBuilder> builders(kHalves, SpectrumBuilder(runs.empty() ? tallied : 1 << 15));
  add_common(tables, builders);
  add_rare(tables, runs, builders);
  std::vector<Spectrum> spectra(kHalves);
  for (size_t half = 0; half < kHalves; ++half) {
    for (size_t fold = 0; fold < kFolds; ++fold) {
      const bool inside = (kEvenHalves[half / 2] >> fold & 1) != half % 2;
      if (inside) builders[half].add(1, static_cast<double>(tables.singles[fold]));
    }
    builders[half].move_to(spectra[half]);
  }
  return spectra;
}

void growth_of_halves(std::span<const uint32_t> ranks, std::span<const int64_t> orders,
                      std::span<const int64_t> n, double* types) {
  struct First {
    uint32_t rank, position;
  };
  const size_t size = ranks.size() / kFolds;
  std::vector<uint8_t> seen_in(size_t{std::ranges::max(ranks)} + 1);
  uint8_t reading = 0;
  std::vector<First> firsts[kFolds];  // only a type's first use in a block can add to a vocabulary
  std::vector<First> found(size + 1);
  for (size_t block = 0; block < kFolds; ++block) {
    ++reading;
    First* next = found.data();
    for (uint32_t position = 0; position < size; ++position) {
      const uint32_t rank = ranks[block * size + position];
      *next = {rank, position};
      next += seen_in[rank] != reading;
      seen_in[rank] = reading;
    }
    firsts[block].assign(found.data(), next);
  }
  for (size_t half = 0; half < kHalves; ++half, types += n.size()) {
    ++reading;
    size_t point = 0, count = 0;
    for (size_t nth = 0; nth < kFolds / 2; ++nth) {
      for (const auto [rank, position] : firsts[orders[half * kFolds / 2 + nth]]) {
        for (; point < n.size() && static_cast<size_t>(n[point]) <= nth * size + position;
             ++point) {
          types[point] = static_cast<double>(count);
        }
        count += seen_in[rank] != reading;
        seen_in[rank] = reading;
      }
    }
    std::fill(types + point, types + n.size(), static_cast<double>(count));
  }
}

}  // namespace lexcount
