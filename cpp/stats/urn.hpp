// Ranked samples from a law over very many types, at a cost that hardly grows with their size.
//
// Ranking changes a sample: types that were lucky move up, and those never drawn vanish. So a law
// must be compared with ranked data through its own ranked samples, expected or simulated. Counts
// are taken as independent Poisson variables, and neighbouring types are pooled.
#pragma once

#include <vector>

#include "stats/draws.hpp"
#include "stats/spectrum.hpp"

namespace lexcount {

constexpr double kLastRank = 1e15;  // beyond it no type is drawn twice

// The sum of size × f(rank) over nodes is the sum of f over ranks.
struct RankNode {
  double rank, log_rank, size;
};

// The first ranks have a node each. Later ones are pooled, each pool longer than the last by the
// fraction `step`, and a pool has two nodes, which are Gauss's points for a sum.
class RankPools {
 public:
  explicit RankPools(double step);
  const std::vector<double>& edges() const { return edges_; }  // 0, and each pool's last rank
  size_t singles() const { return singles_; }
  std::vector<RankNode> nodes_up_to(double last_rank) const;

 private:
  void add_pool(std::vector<RankNode>& nodes, double after, double last) const;

  size_t singles_;
  std::vector<double> edges_;
  std::vector<RankNode> nodes_;
};

// A law at the size of one sample.
struct Urn {
  std::vector<RankNode> nodes;
  std::vector<double> means;  // the expected count of one type at each node
  double beyond = 0;          // the expected tokens past the last node, which are all distinct

  // `log_weight(node)` gives the law up to a constant. An endless law goes on past the last node
  // as the power law in which it ends.
  template <class LogWeight>
  void fill(LogWeight log_weight, double n_tokens, bool endless) {
    means.resize(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) means[i] = log_weight(nodes[i]);
    normalise(n_tokens, endless);
  }

 private:
  void normalise(double n_tokens, bool endless);
};

// The typical spectrum. It is smooth in the law's parameters, so its types are fractions.
void expect_spectrum(const Urn& urn, double n_tokens, Spectrum& spectrum);

// Draws spectra from a law that never rises with rank.
class UrnSampler {
 public:
  UrnSampler(const Urn& urn, size_t singles);
  void draw(Draws& draws, Spectrum& spectrum);

 private:
  struct Stratum {  // types so alike that one table of counts serves them all
    size_t least_count;
    Multinomial counts;
  };
  void add_stratum(const Urn& urn, size_t begin, size_t end, double size);

  std::vector<Stratum> strata_;
  std::vector<double> common_means_;  // of the types that are drawn one by one
  double beyond_;
  size_t tallied_below_ = 64;
  SpectrumBuilder builder_{0};
};

}  // namespace lexcount
