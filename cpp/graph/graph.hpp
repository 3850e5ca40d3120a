// Degrees, triangles and distances in a graph of words, without weights or directions.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "support/buffer.hpp"

namespace lexcount {

// A subgraph keeps the links that occur in some of the folds. Up to 32 are measured at once, each
// as one bit of a mask on every link.
constexpr size_t kSubgraphs = 32;

// Sums over the nodes of one subgraph.
struct SubgraphSums {
  double nodes;       // those with a link
  double degrees;     // twice the links
  double clustered;   // nodes with two neighbours or more
  double clustering;  // their local coefficients
  double tail;        // nodes of the least degree asked for, or more
  double log_tail;    // the logarithms of their degrees
};

struct Triangles {
  Buffer<int64_t> by_node;
  std::array<SubgraphSums, kSubgraphs> subgraphs{};
};

// For each starting node: how many others it reaches, and the sum of their distances.
struct Distances {
  std::vector<int64_t> reached, total;
};

class Graph {
 public:
  // `ends` are as count_links gives them. Triangles are quick because low ranks are the hubs.
  Graph(size_t n_nodes, std::span<const uint32_t> ends);

  // For a graph whose arrays are maps of files, as read_links gives them. `neighbours` must outlive
  // it. They are read in rising order, and `release` is called every few megabytes to drop their
  // pages. Triangles are found for `links_at_once` links at a time, which take 8 bytes each.
  Graph(size_t n_nodes, std::span<const uint32_t> ends, std::span<const uint32_t> neighbours,
        size_t links_at_once, std::function<void()> release);

  size_t n_nodes() const { return starts_.size() - 1; }
  size_t n_links() const { return neighbours_.size() / 2; }
  Buffer<int64_t> degrees() const;
  Buffer<int64_t> neighbours_degrees() const;  // their sum, for each node

  // Link i is in subgraph s if folds[i] & subgraphs[s].
  Triangles triangles(std::span<const uint16_t> folds, std::span<const uint16_t> subgraphs,
                      size_t least_degree) const;
  Distances distances(std::span<const uint32_t> sources) const;

 private:
  void lay_out(std::span<const uint32_t> ends);
  size_t degree(size_t node) const { return starts_[node + 1] - starts_[node]; }
  std::span<const uint32_t> neighbours(size_t node) const {
    return {neighbours_.data() + starts_[node], degree(node)};
  }
  // The neighbours of lower rank. They are links first_link_[node] and on.
  std::span<const uint32_t> lower(size_t node) const {
    return neighbours(node).first(first_link_[node + 1] - first_link_[node]);
  }

  std::vector<size_t> starts_, first_link_;
  Buffer<uint32_t> held_;
  std::span<const uint32_t> neighbours_;  // each node's, by rising rank
  size_t links_at_once_ = ~size_t{0};
  std::function<void()> release_;
};

}  // namespace lexcount
