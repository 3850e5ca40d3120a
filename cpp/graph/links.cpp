#include "graph/links.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace lexcount {
namespace {

constexpr size_t kFoldBits = Sample::kFoldBits;

struct Tally {
  uint32_t weight;
  uint16_t folds;
};

// Calls visit(lower rank, higher rank, fold) for each pair in the sample.
template <class Visit>
void each_pair(const Sample& sample, size_t span, Visit visit) {
  const uint32_t* const ranks = sample.passages.ranks.data();
  sample.each_stretch([&](size_t begin, size_t end, size_t passage_end, uint32_t fold) {
    for (size_t lag = 1; lag <= span; ++lag) {
      for (size_t i = begin; i < end && i + lag < passage_end; ++i) {
        const uint32_t a = ranks[i], b = ranks[i + lag];
        const uint32_t swap = (a ^ b) & (0 - uint32_t{a > b});  // a branch would be unpredictable
        if (a != b) visit(a ^ swap, b ^ swap, fold);
      }
    }
  });
}

}  // namespace

// The pairs are grouped by their lower rank, so that one plain array indexed by the higher rank can
// tally each group. A first round over the groups finds where each link belongs in the result.
Links count_links(const Sample& sample, size_t span) {
  sample.check();
  const size_t n_types = sample.n_types;
  if (n_types >> (32 - kFoldBits)) throw std::length_error("too many types for a network");
  std::vector<size_t> starts(n_types + 2);
  each_pair(sample, span, [&](uint32_t low, uint32_t, uint32_t) { ++starts[low + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<uint32_t> pairs(starts.back());
  each_pair(sample, span, [&](uint32_t low, uint32_t high, uint32_t fold) {
    pairs[starts[low + 1]++] = high << kFoldBits | fold;
  });

  std::vector<size_t> places(n_types + 1);
  std::vector<uint32_t> last_low(n_types, ~uint32_t{0});
  for (uint32_t low = 0; low < n_types; ++low) {
    for (size_t i = starts[low]; i < starts[low + 1]; ++i) {
      const uint32_t high = pairs[i] >> kFoldBits;
      places[high + 1] += last_low[high] != low;
      last_low[high] = low;
    }
  }
  std::partial_sum(places.begin(), places.end(), places.begin());

  const size_t n_links = places.back();
  Links links{Buffer<uint32_t>(2 * n_links), Buffer<int64_t>(n_links), Buffer<uint16_t>(n_links)};
  std::vector<Tally> tallies(n_types);
  std::vector<uint32_t> met(n_types + 1);
  for (uint32_t low = 0; low < n_types; ++low) {
    size_t n_met = 0;
    for (size_t i = starts[low]; i < starts[low + 1]; ++i) {
      Tally& tally = tallies[met[n_met] = pairs[i] >> kFoldBits];
      n_met += tally.weight++ == 0;
      tally.folds |= static_cast<uint16_t>(1 << pairs[i] % Sample::kFolds);
    }
    for (const uint32_t high : std::span(met).first(n_met)) {
      const size_t link = places[high]++;
      links.ends[2 * link] = low;
      links.ends[2 * link + 1] = high;
      links.weights[link] = tallies[high].weight;
      links.folds[link] = tallies[high].folds;
      tallies[high] = {};
    }
  }
  return links;
}

void write_pairs(const Sample& batch, size_t span, SortedNgrams::Writer& writer) {
  batch.check();
  if (writer.table().n() != 2 || batch.n_types > writer.table().alphabet()) {
    throw std::invalid_argument("the table is not one of pairs");
  }
  // By Zipf's law, each doubling of the rank has about as many tokens.
  const size_t doublings = std::bit_width(batch.n_types) + size_t{1};
  const auto write = [&](uint32_t from, uint32_t to, uint32_t fold) {
    const size_t part = std::bit_width(from) * SortedNgrams::kParts / doublings;
    writer.add(static_cast<uint32_t>(part), fold, [=](size_t i) { return i == 0 ? from : to; });
  };
  each_pair(batch, span, [&](uint32_t low, uint32_t high, uint32_t fold) {
    write(low, high, fold);
    write(high, low, fold);
  });
}

LinksAndNeighbours read_links(SortedNgrams::Reader& row, size_t most) {
  LinksAndNeighbours found;
  while (!row.at_end() && found.neighbours.size() < most) {
    const uint32_t from = row.symbol(0), to = row.symbol(1);
    uint64_t weight = 0;
    uint16_t folds = 0;
    do {
      weight += row.count();
      folds |= static_cast<uint16_t>(1 << row.tag());
      row.next();
    } while (row.shared() == 2);
    found.neighbours.push_back(to);
    if (to > from) continue;
    found.links.ends.push_back(to);
    found.links.ends.push_back(from);
    found.links.weights.push_back(static_cast<int64_t>(weight));
    found.links.folds.push_back(folds);
  }
  return found;
}

}  // namespace lexcount
