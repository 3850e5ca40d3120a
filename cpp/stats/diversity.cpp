#include "stats/diversity.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {
namespace {

constexpr int64_t kThresholdPercent = 72;  // McCarthy and Jarvis's
constexpr size_t kListedTypes = 1 << 16;

// For each token, the position just past the last use of its type, or 0 if there was none. Common
// types are listed by rank and the others hashed, so memory does not grow with the vocabulary.
std::vector<uint32_t> past_last_uses(std::span<const uint32_t> ranks, size_t n_types) {
  const auto listed = static_cast<uint32_t>(std::min(n_types, kListedTypes));
  std::vector<uint32_t> uses(ranks.size()), last(listed + 1), rare(ranks.size());
  size_t n_rare = 0;
  for (uint32_t i = 0; i < ranks.size(); ++i) {
    uint32_t& entry = last[std::min(ranks[i], listed)];
    uses[i] = entry;
    entry = i + 1;
    rare[n_rare] = i;
    n_rare += ranks[i] >= listed;
  }
  struct Slot {
    uint32_t rank, past;
  };
  std::vector<Slot> slots(std::bit_ceil(2 * n_rare + 1));
  const size_t mask = slots.size() - 1;
  for (const uint32_t i : std::span(rare).first(n_rare)) {
    size_t slot = (ranks[i] * kGoldenRatio >> 32) & mask;
    while (slots[slot].past != 0 && slots[slot].rank != ranks[i]) slot = (slot + 1) & mask;
    uses[i] = slots[slot].past;
    slots[slot] = {ranks[i], i + 1};
  }
  return uses;
}

// A token counts as a type in the windows that hold it and start past the last use of its type.
void add_windows(const uint32_t* uses, int64_t begin, int64_t end, int64_t first_start,
                 int64_t last_start, int64_t window, DiversitySums& sums) {
  int64_t types = 0, tokens = 0;
  for (int64_t i = begin; i < end; ++i) {
    const int64_t from = std::max(i + 1 - window, first_start), past = std::min(i, last_start) + 1;
    tokens += past - from;
    types += past - std::min(std::max<int64_t>(from, uses[i]), past);
  }
  sums.window_types += types;
  sums.window_tokens += tokens;
  sums.windowed += end - begin;
}

// One direction's run. Its tokens and its factor go to the fold in which it ends.
struct Run {
  int64_t length = 0, types = 0;

  template <class Sums>
  bool ends_with(bool new_type, Sums& sums) {
    types += new_type;
    if (100 * types > kThresholdPercent * ++length) [[likely]]
      return false;
    sums.tokens += length;
    sums.factors += kWholeFactor;
    *this = {};
    return true;
  }

  template <class Sums>
  void finish(Sums& sums) const {
    if (length == 0) return;
    const double fall = 100 * static_cast<double>(length - types) / static_cast<double>(length);
    sums.tokens += length;
    sums.factors += std::llround(kWholeFactor * fall / (100 - kThresholdPercent));
  }
};

}  // namespace

void tally_diversity(const FoldedPassages& batch, size_t n_types, int64_t window, int64_t shortest,
                     std::span<DiversitySums> sums) {
  const std::vector<uint32_t> uses = past_last_uses(batch.ranks, n_types);
  std::vector<uint32_t> next_use(uses.size() + 1, UINT32_MAX);  // of the token before each index
  for (uint32_t i = 0; i < uses.size(); ++i) next_use[uses[i]] = i;

  const auto& edges = batch.block_offsets;
  for (size_t passage = 0, first = 0, last = 0; first < batch.block_folds.size(); first = last) {
    const int64_t begin = batch.passage_offsets[passage], end = batch.passage_offsets[++passage];
    while (edges[last] < end) ++last;
    const auto sums_of = [&](size_t block) -> DiversitySums& {
      return sums[batch.block_folds[block]];
    };
    for (size_t block = first; block < last && end - begin >= window; ++block) {
      add_windows(uses.data(), edges[block], edges[block + 1], begin, end - window, window,
                  sums_of(block));
    }
    if (end - begin < shortest) continue;

    Run forwards, backwards;
    int64_t start = begin, stop = end;
    for (size_t block = first; block < last; ++block) {
      auto& own = sums_of(block).runs[0];
      for (int64_t i = edges[block], past = edges[block + 1]; i < past; ++i) {
        if (forwards.ends_with(uses[i] <= start, own)) start = i + 1;
      }
    }
    forwards.finish(sums_of(last - 1).runs[0]);
    for (size_t block = last; block-- > first;) {
      auto& own = sums_of(block).runs[1];
      for (int64_t i = edges[block + 1], least = edges[block]; i-- > least;) {
        if (backwards.ends_with(next_use[i + 1] >= stop, own)) stop = i;
      }
    }
    backwards.finish(sums_of(first).runs[1]);
  }
}

}  // namespace lexcount
