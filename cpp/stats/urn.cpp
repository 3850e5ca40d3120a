#include "stats/urn.hpp"

#include <algorithm>
#include <functional>

namespace lexcount {
namespace {

constexpr int kFollowed = 24;  // counts whose scatter the expected spectrum follows exactly

// The square root of a Poisson count has a deviation of 0.5. Types whose roots lie within this of
// one another can be drawn from their mean law, which adds under 1% to the variance.
constexpr double kAlike = 0.15;

constexpr auto kInverses = [] {
  std::array<double, kFollowed + 2> inverses{};
  for (size_t i = 1; i < inverses.size(); ++i) inverses[i] = 1.0 / static_cast<double>(i);
  return inverses;
}();

constexpr double kOften = 2;  // types of a lesser mean never pass the followed counts

// The expected number of types with each small count. Each term of a Poisson law waits for the
// last, so several nodes are taken side by side.
class SmallCounts {
 public:
  void add(double mean, double size) {
    means_[waiting_] = mean;
    sizes_[waiting_] = size;
    if (++waiting_ == kLanes) flush();
  }

  // Returns the number of types that pass the small counts.
  double add_to(std::array<double, kFollowed + 1>& types) {
    while (waiting_ > 0) add(0, 0);
    for (int count = 1; count <= kFollowed; ++count) {
      for (const double lane : types_[count]) types[count] += lane;
    }
    return frequent_;
  }

 private:
  static constexpr int kLanes = 8;
  using Lanes = std::array<double, kLanes>;

  void flush() {
    Lanes terms, rest;
    for (int lane = 0; lane < kLanes; ++lane) {
      terms[lane] = sizes_[lane] * std::exp(-means_[lane]);
      rest[lane] = sizes_[lane] - terms[lane];
    }
    const double most = std::ranges::max(means_);
    const int last = most < 0.02 ? 6 : most < 0.3 ? 11 : kFollowed;  // later terms are under 1e-12
    for (int count = 1; count <= last; ++count) {
      for (int lane = 0; lane < kLanes; ++lane) {
        terms[lane] *= means_[lane] * kInverses[count];
        types_[count][lane] += terms[lane];
        rest[lane] -= terms[lane];
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) frequent_ += means_[lane] > kOften ? rest[lane] : 0;
    waiting_ = 0;
  }

  Lanes means_{}, sizes_{};
  std::array<Lanes, kFollowed + 1> types_{};
  int waiting_ = 0;
  double frequent_ = 0;
};

double reach(double mean) { return 6 * std::sqrt(mean) + 6; }  // no count strays further

}  // namespace

RankPools::RankPools(double step) : singles_(static_cast<size_t>(std::lround(8 / step))) {
  for (size_t rank = 0; rank < singles_; ++rank) edges_.push_back(static_cast<double>(rank));
  const auto first = static_cast<double>(singles_);
  for (double i = 0; first * std::exp(i * step) < kLastRank; ++i) {
    edges_.push_back(std::round(first * std::exp(i * step)));
  }
  for (size_t i = 1; i < edges_.size(); ++i) add_pool(nodes_, edges_[i - 1], edges_[i]);
}

void RankPools::add_pool(std::vector<RankNode>& nodes, double after, double last) const {
  const double width = last - after, middle = after + (width + 1) / 2;
  if (after < static_cast<double>(singles_))
    return nodes.push_back({middle, std::log(middle), width});
  const double spread = std::sqrt(std::max(width * width - 1, 0.0) / 12);
  for (const double rank : {middle - spread, middle + spread}) {
    nodes.push_back({rank, std::log(rank), width / 2});
  }
}

std::vector<RankNode> RankPools::nodes_up_to(double last_rank) const {
  if (last_rank >= edges_.back()) return nodes_;
  const auto whole =
      static_cast<size_t>(std::ranges::lower_bound(edges_, last_rank) - edges_.begin() - 1);
  std::vector<RankNode> nodes(nodes_.data(),
                              nodes_.data() + whole + (whole - std::min(whole, singles_)));
  add_pool(nodes, edges_[whole], last_rank);
  return nodes;
}

void Urn::normalise(double n_tokens, bool endless) {
  const size_t last = nodes.size() - 1;
  const double decay =
      endless ? (means[last - 1] - means[last]) / (nodes[last].log_rank - nodes[last - 1].log_rank)
              : 0;
  const double top = std::ranges::max(means);
  double total = 0, end = 0.5;
  for (size_t i = 0; i <= last; ++i) {
    means[i] = means[i] - top < -100 ? 0 : std::exp(means[i] - top);
    total += nodes[i].size * means[i];
    end += nodes[i].size;
  }
  beyond = 0;
  if (endless && means[last] > 0) {
    const double edge = means[last] * std::pow(nodes[last].rank / end, decay) * end;
    beyond = decay > 1 ? edge / (decay - 1) : kNoValue;
  }
  const double scale = n_tokens / (total + beyond);
  for (double& mean : means) mean *= scale;
  beyond *= scale;
}

void expect_spectrum(const Urn& urn, double n_tokens, Spectrum& spectrum) {
  SmallCounts followed;
  std::vector<std::array<double, 2>> head;  // mean and size
  head.reserve(urn.nodes.size());
  double singles = urn.beyond, pairs = 0, triples = 0, frequent = 0;
  for (size_t i = 0; i < urn.nodes.size(); ++i) {
    const double mean = urn.means[i], size = urn.nodes[i].size, tokens = size * mean;
    if (mean < 1e-3) {  // the first terms of the series, which hold every token
      singles += tokens * (1 - mean * (1 - mean / 2));
      pairs += tokens * mean * (1 - mean) / 2;
      triples += tokens * mean * mean * kInverses[6];
      continue;
    }
    if (mean > kOften) head.push_back({mean, size});
    if (mean > 100) {
      frequent += size;
    } else {
      followed.add(mean, size);
    }
  }
  std::array<double, kFollowed + 1> small{0, singles, pairs, triples};
  frequent += followed.add_to(small);
  if (!std::ranges::is_sorted(head, std::greater{})) std::ranges::sort(head, std::greater{});

  double left = std::max(frequent, 0.0), head_types = 0, tokens = 0;
  for (auto& [mean, size] : head) {
    size = std::min(size, left);
    left -= size;
    head_types += size;
    tokens += size * mean;
  }
  spectrum.clear();
  for (int count = 1; count <= kFollowed; ++count) {
    spectrum.add(count, small[count]);
    tokens += count * small[count];
  }
  // Luck adds about the same to the count at every rank of the head, as much as is left over.
  const double luck = (n_tokens - tokens) / std::max(head_types, 1e-3);
  for (size_t i = head.size(); i-- > 0;) {
    spectrum.add(std::max<double>(head[i][0] + luck, kFollowed), head[i][1]);
  }
}

UrnSampler::UrnSampler(const Urn& urn, size_t singles) : beyond_(urn.beyond) {
  const size_t n_nodes = urn.nodes.size();
  const auto pool_end = [&](size_t node) { return node + (node < singles ? 1 : 2); };
  for (size_t begin = 0, end; begin < n_nodes; begin = end) {
    end = pool_end(begin);
    const double most = urn.means[begin], least = urn.means[end - 1];
    double size = urn.nodes[begin].size * static_cast<double>(end - begin);
    if (least >= Draws::kNearlyNormal && size < reach(most) / 2) {
      // Within a pool the means fall along the line through its two nodes.
      const double apart = urn.nodes[end - 1].rank - urn.nodes[begin].rank;
      const double fall = apart > 0 ? (most - least) / apart : 0;
      for (double i = 0; i < size; ++i) {
        common_means_.push_back((most + least) / 2 + fall * ((size - 1) / 2 - i));
      }
      continue;
    }
    const double lowest_root = std::max(std::sqrt(most) - kAlike, 0.0);
    while (end < n_nodes && urn.means[pool_end(end) - 1] >= lowest_root * lowest_root) {
      for (const size_t stop = pool_end(end); end < stop; ++end) size += urn.nodes[end].size;
    }
    add_stratum(urn, begin, end, size);
  }
  builder_ = SpectrumBuilder(tallied_below_);
}

void UrnSampler::add_stratum(const Urn& urn, size_t begin, size_t end, double size) {
  const double most = urn.means[begin], least = urn.means[end - 1];
  const auto first = static_cast<size_t>(std::max(least - reach(least), 0.0));
  std::vector<double> weights(static_cast<size_t>(most + reach(most)) + 1 - first);
  for (size_t node = begin; node < end; ++node) {
    const double mean = urn.means[node], from = std::floor(std::max(mean - reach(mean), 0.0));
    const double log_chance = from > 0 ? from * std::log(mean) - log_factorial(from) - mean : -mean;
    double term = urn.nodes[node].size * std::exp(log_chance);
    for (auto count = static_cast<size_t>(from); count - first < weights.size(); ++count) {
      weights[count - first] += term;
      term *= mean / static_cast<double>(count + 1);
      if (term < 1e-12 && static_cast<double>(count) > mean) break;
    }
  }
  strata_.push_back({first, Multinomial(weights, std::round(size))});
  tallied_below_ = std::max(tallied_below_, first + weights.size());
}

void UrnSampler::draw(Draws& draws, Spectrum& spectrum) {
  for (const Stratum& stratum : strata_) {
    stratum.counts.add_to(builder_.tally() + stratum.least_count, draws);
  }
  for (const double mean : common_means_) builder_.add(draws.large_poisson(mean));
  constexpr double kCountless = 1e30;  // so many trials make a binomial a Poisson variable
  if (beyond_ > 0) builder_.add(1, draws.binomial(kCountless, beyond_ / kCountless));
  builder_.move_to(spectrum);
}

}  // namespace lexcount
