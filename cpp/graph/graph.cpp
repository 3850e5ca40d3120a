#include "graph/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "support/bits.hpp"

namespace lexcount {
namespace {

// A node of higher degree is a hub. Hubs are few and their clustering is steady, so in a subgraph
// they keep that of the whole graph. This spares the subgraphs most of the triangles.
constexpr size_t kHubDegree = 128;

template <class Count>
using BySubgraph = std::array<Count, kSubgraphs>;

// What a node needs as the highest of a triangle, side by side so that one fetch brings it.
struct Apex {
  const uint32_t *lower, *masks;  // its lower neighbours, and the masks of the links to them
  size_t passed;                  // how many of them have been the middle node
  int64_t closed;
};

// Adds 1 for each bit of the mask. Written so that compilers make vector code of it.
template <class Count>
inline void add_bits(BySubgraph<Count>& counts, uint32_t mask) {
  static constexpr Count kBit[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                     256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  const auto low = static_cast<Count>(mask & 0xFFFF), high = static_cast<Count>(mask >> 16);
  for (size_t i = 0; i < 16; ++i) counts[i] += (low & kBit[i]) == kBit[i];
  for (size_t i = 0; i < 16; ++i) counts[16 + i] += (high & kBit[i]) == kBit[i];
}

inline void add(BySubgraph<uint16_t>& counts, const BySubgraph<uint16_t>& more) {
  for (size_t s = 0; s < kSubgraphs; ++s) counts[s] += more[s];
}

// From a link's folds to a bit for each subgraph that has it.
class SubgraphMasks {
 public:
  explicit SubgraphMasks(std::span<const uint16_t> subgraphs) {
    for (size_t fold = 0; fold < 16; ++fold) {
      uint32_t mask = 0;
      for (size_t s = 0; s < subgraphs.size(); ++s) mask |= uint32_t(subgraphs[s] >> fold & 1) << s;
      uint32_t* table = of_byte_[fold / 8];
      for (size_t bit = size_t{1} << fold % 8, i = 0; i < bit; ++i)
        table[bit + i] = table[i] | mask;
    }
  }
  uint32_t operator()(uint16_t folds) const {
    return of_byte_[0][folds & 255] | of_byte_[1][folds >> 8];
  }

 private:
  uint32_t of_byte_[2][256] = {};
};

// Calls `release`, if there is one, whenever reading has moved far from where it last did.
class Pace {
 public:
  explicit Pace(const std::function<void()>& release) : release_(release) {}
  void at(size_t position) {
    if (position - last_ < (1 << 20) || !release_) return;  // a step back counts as far
    last_ = position;
    release_();
  }

 private:
  const std::function<void()>& release_;
  size_t last_ = 0;
};

// Adds the nodes that 64 searches reach at one distance to each search's totals. `found` has a word
// for each node, with a bit for each search. The bits are summed in bytes, eight to a word.
void add_level(std::span<const uint64_t> found, int64_t distance, std::span<int64_t> reached,
               std::span<int64_t> total) {
  for (size_t start = 0; start < found.size(); start += 255) {
    uint64_t bytes[8] = {};
    for (const uint64_t bits : found.subspan(start, std::min<size_t>(255, found.size() - start))) {
      for (size_t b = 0; b < 8; ++b) bytes[b] += bits >> b & 0x0101010101010101;
    }
    for (size_t s = 0; s < reached.size(); ++s) {
      const auto nodes = static_cast<int64_t>(bytes[s % 8] >> (s / 8 * 8) & 255);
      reached[s] += nodes;
      total[s] += nodes * distance;
    }
  }
}

}  // namespace

Graph::Graph(size_t n_nodes, std::span<const uint32_t> ends)
    : starts_(n_nodes + 1),
      first_link_(n_nodes + 1),
      held_(ends.size()),
      neighbours_(held_.data(), held_.size()) {
  lay_out(ends);
  std::vector<size_t> next = starts_;
  for (size_t i = 0; i < ends.size(); i += 2) {
    held_[next[ends[i + 1]]++] = ends[i];
    held_[next[ends[i]]++] = ends[i + 1];
  }
}

Graph::Graph(size_t n_nodes, std::span<const uint32_t> ends, std::span<const uint32_t> neighbours,
             size_t links_at_once, std::function<void()> release)
    : starts_(n_nodes + 1),
      first_link_(n_nodes + 1),
      neighbours_(neighbours),
      links_at_once_(links_at_once),
      release_(std::move(release)) {
  if (neighbours.size() != ends.size()) throw std::invalid_argument("a link has two neighbours");
  lay_out(ends);
}

void Graph::lay_out(std::span<const uint32_t> ends) {
  if (ends.size() % 2) throw std::invalid_argument("a link has two ends");
  uint64_t previous = 0;
  Pace pace(release_);
  for (size_t i = 0; i < ends.size(); i += 2) {
    pace.at(i);
    const uint64_t link = uint64_t{ends[i + 1]} << 32 | ends[i];
    if (ends[i] >= ends[i + 1] || ends[i + 1] >= n_nodes() ||
        link <= std::exchange(previous, link)) {
      throw std::invalid_argument("the links are out of order");
    }
    ++starts_[ends[i] + 1], ++starts_[ends[i + 1] + 1], ++first_link_[ends[i + 1] + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::partial_sum(first_link_.begin(), first_link_.end(), first_link_.begin());
}

Buffer<int64_t> Graph::degrees() const {
  Buffer<int64_t> result(n_nodes());
  for (size_t node = 0; node < n_nodes(); ++node) result[node] = static_cast<int64_t>(degree(node));
  return result;
}

Buffer<int64_t> Graph::neighbours_degrees() const {
  Buffer<int64_t> result(n_nodes());
  Pace pace(release_);
  for (size_t node = 0; node < n_nodes(); ++node) {
    pace.at(starts_[node]);
    size_t sum = 0;
    for (const uint32_t other : neighbours(node)) sum += degree(other);
    result[node] = static_cast<int64_t>(sum);
  }
  return result;
}

// Each triangle u > v > w is found once, at its middle node: with v's lower neighbours marked, look
// for marks among those of each higher neighbour. The lists are short, since a hub has few ranks
// below it and a rare word has few neighbours. The lists of as many u as fit are held at a time.
Triangles Graph::triangles(std::span<const uint16_t> folds, std::span<const uint16_t> subgraphs,
                           size_t least_degree) const {
  if (folds.size() != n_links() || subgraphs.size() > kSubgraphs || least_degree < 2 ||
      least_degree > kHubDegree) {
    throw std::invalid_argument("the subgraphs do not match the graph");
  }
  const size_t n = n_nodes();
  const SubgraphMasks mask_of(subgraphs);
  Pace pace(release_);
  size_t hubs = n;  // all of them lie below this rank
  while (hubs > 0 && degree(hubs - 1) <= kHubDegree) --hubs;

  Triangles result{Buffer<int64_t>(n)};
  int64_t* const closed = result.by_node.data();
  Buffer<BySubgraph<uint16_t>> closed_in(n - hubs);
  std::vector<uint8_t> marked(n);
  std::vector<uint32_t> mask_to(n), hits(n + 1);
  Buffer<Apex> apexes(n);
  Buffer<uint32_t> lowers, masks;
  const auto hold_from = [&](size_t first) {
    size_t stop = first + 1;
    while (stop < n && first_link_[stop + 1] - first_link_[first] <= links_at_once_) ++stop;
    lowers.resize(first_link_[stop] - first_link_[first]), masks.resize(lowers.size());
    for (size_t u = first, at = 0; u < stop; ++u) {
      pace.at(starts_[u]);
      apexes[u] = {lowers.data() + at, masks.data() + at, 0, 0};
      for (const uint32_t w : lower(u)) {
        masks[at] = mask_of(folds[first_link_[first] + at]);
        lowers[at++] = w;
      }
    }
    return stop;
  };
  const auto close_at = [&](size_t v, std::span<const uint32_t> higher) {
    const auto mine = lower(v);
    for (size_t i = 0; i < mine.size(); ++i) {
      marked[mine[i]] = 1;
      mask_to[mine[i]] = mask_of(folds[first_link_[v] + i]);
    }
    // Fetching ahead runs on into the next list.
    const auto last = static_cast<size_t>(&neighbours_.back() - higher.data());
    for (size_t i = 0; i < higher.size(); ++i) {
      const uint32_t u = higher[i], soon = higher.data()[std::min(i + 8, last)];
      prefetch(&apexes[higher.data()[std::min(i + 16, last)]]);
      prefetch(apexes[soon].lower);
      prefetch(apexes[soon].masks);
      prefetch(closed_in.data() + (soon >= hubs ? soon - hubs : 0));
      Apex& apex = apexes[u];
      const std::span<const uint32_t> theirs(apex.lower, apex.passed++);
      size_t n_hits = 0;
      if (u < hubs) {
        for (const uint32_t w : theirs) {
          const uint8_t mark = marked[w];
          n_hits += mark;
          closed[w] += mark;
        }
      } else {
        for (uint32_t j = 0; j < theirs.size(); ++j) hits[n_hits] = j, n_hits += marked[theirs[j]];
        BySubgraph<uint16_t> found{};
        for (const uint32_t j : std::span(hits).first(n_hits)) {
          const uint32_t w = theirs[j],
                         mask = apex.masks[theirs.size()] & apex.masks[j] & mask_to[w];
          ++closed[w];
          add_bits(found, mask);
          if (w >= hubs) add_bits(closed_in[w - hubs], mask);
        }
        if (n_hits > 0) add(closed_in[u - hubs], found);
        if (v >= hubs) add(closed_in[v - hubs], found);
      }
      apex.closed += static_cast<int64_t>(n_hits);
      closed[v] += static_cast<int64_t>(n_hits);
    }
    for (const uint32_t w : mine) marked[w] = 0;
  };
  for (size_t first = 0, stop; first < n; first = stop) {
    stop = hold_from(first);
    for (size_t v = 0; v < stop; ++v) {
      pace.at(starts_[v]);
      const auto higher = neighbours(v).subspan(lower(v).size());
      const auto begin = first <= v ? higher.begin() : std::ranges::lower_bound(higher, first);
      const auto end = stop == n ? higher.end() : std::ranges::lower_bound(higher, stop);
      if (begin < end) close_at(v, {begin, end});
    }
  }
  for (size_t u = 0; u < n; ++u) closed[u] += apexes[u].closed;
  apexes = {}, lowers = {}, masks = {};

  std::array<double, kHubDegree + 1> per_pair{}, logs{};
  for (size_t k = 2; k <= kHubDegree; ++k) {
    per_pair[k] = 2.0 / static_cast<double>(k * (k - 1));
    logs[k] = k >= least_degree ? std::log(static_cast<double>(k)) : 0;
  }
  // From the last node down, so that each has already heard of its links to higher ranks.
  Buffer<BySubgraph<uint32_t>> hub_degrees(hubs);
  Buffer<BySubgraph<uint16_t>> other_degrees(n - hubs);
  for (size_t u = n; u-- > 0;) {
    pace.at(neighbours_.size() - starts_[u]);
    BySubgraph<uint32_t> degrees;
    if (u < hubs) {
      degrees = hub_degrees[u];
    } else {
      std::ranges::copy(other_degrees[u - hubs], degrees.begin());
    }
    for (size_t link = first_link_[u]; const uint32_t w : lower(u)) {
      const uint32_t mask = mask_of(folds[link++]);
      add_bits(degrees, mask);
      w < hubs ? add_bits(hub_degrees[w], mask) : add_bits(other_degrees[w - hubs], mask);
    }
    const auto whole = static_cast<double>(degree(u));
    for (size_t s = 0; s < subgraphs.size(); ++s) {
      SubgraphSums& sums = result.subgraphs[s];
      const uint32_t k = degrees[s];
      sums.nodes += k > 0;
      sums.degrees += k;
      sums.clustered += k > 1;
      sums.tail += k >= least_degree;
      sums.log_tail += k <= kHubDegree ? logs[k] : std::log(k);
      if (u >= hubs) {
        sums.clustering += closed_in[u - hubs][s] * per_pair[k];
      } else if (k > 1) {
        sums.clustering += 2 * static_cast<double>(closed[u]) / (whole * (whole - 1));
      }
    }
  }
  return result;
}

// Breadth-first search from 64 nodes at once: each node has a word with a bit for each search that
// has reached it. In a small world the searches soon share their frontiers, and so their cost.
Distances Graph::distances(std::span<const uint32_t> sources) const {
  Distances result{std::vector<int64_t>(sources.size()), std::vector<int64_t>(sources.size())};
  std::vector<uint64_t> seen(n_nodes()), arriving(n_nodes()), found(n_nodes() + 1);
  std::vector<uint32_t> frontier(n_nodes() + 1), touched(n_nodes() + 1);
  Pace pace(release_);
  for (size_t first = 0; first < sources.size(); first += 64) {
    const size_t searches = std::min<size_t>(64, sources.size() - first);
    std::ranges::fill(seen, 0);
    size_t n_touched = 0;
    const auto arrive = [&](uint32_t node, uint64_t bits) {
      touched[n_touched] = node;
      n_touched += arriving[node] == 0;
      arriving[node] |= bits;
    };
    for (size_t s = 0; s < searches; ++s) {
      if (sources[first + s] >= n_nodes()) throw std::out_of_range("no such node");
      arrive(sources[first + s], uint64_t{1} << s);
    }
    for (int64_t distance = 0; n_touched > 0; ++distance) {
      size_t n_found = 0;
      if (release_) std::ranges::sort(std::span(touched).first(n_touched));
      for (const uint32_t node : std::span(touched).first(std::exchange(n_touched, 0))) {
        const uint64_t fresh = std::exchange(arriving[node], 0) & ~seen[node];
        seen[node] |= fresh;
        frontier[n_found] = node;
        found[n_found] = fresh;
        n_found += fresh != 0;
      }
      if (distance > 0) {
        add_level(std::span(found).first(n_found), distance,
                  std::span(result.reached).subspan(first, searches),
                  std::span(result.total).subspan(first, searches));
      }
      for (size_t i = 0; i < n_found; ++i) {
        pace.at(starts_[frontier[i]]);
        for (const uint32_t node : neighbours(frontier[i])) arrive(node, found[i]);
      }
    }
  }
  return result;
}

}  // namespace lexcount
