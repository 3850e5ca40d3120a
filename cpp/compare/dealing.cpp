#include "compare/dealing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {
namespace {

// Summing in single precision moves a score by far less than this part of a step. The observed
// score is lowered by it, so that a deal that ties with the real one always counts as reaching it.
constexpr float kRoundingInSteps = 0.05f;

struct Term {
  const float* hands;
  float weight;
};

// Four rows at a time, since loading and storing the sums costs more than the arithmetic.
void sum_terms(std::span<const Term> terms, std::span<float> sums) {
  std::ranges::fill(sums, 0.0f);
  for (size_t i = 0; i < terms.size(); i += 4) {
    const Term a = terms[i], b = terms[i + 1], c = terms[i + 2], d = terms[i + 3];
    for (size_t deal = 0; deal < sums.size(); ++deal) {
      sums[deal] += (a.weight * a.hands[deal] + b.weight * b.hands[deal]) +
                    (c.weight * c.hands[deal] + d.weight * d.hands[deal]);
    }
  }
}

}  // namespace

void add_to_counters(std::span<const uint32_t> tokens, std::span<const uint32_t> place_of_rank,
                     std::span<uint8_t> counters) {
  const size_t last = place_of_rank.size() - 1, end = counters.size() - sizeof(uint64_t);
  for (const uint32_t rank : tokens) {
    const size_t place = place_of_rank[std::min<size_t>(rank, last)];
    uint8_t* counter = counters.data() + std::min(place, end);
    const uint64_t value = load<uint64_t>(counter) + 1;
    std::memcpy(counter, &value, sizeof value);
  }
}

void read_counters(std::span<const uint8_t> counters, size_t n_parts,
                   std::span<const uint32_t> places, std::span<const uint8_t> widths,
                   std::span<int64_t> counts) {
  const size_t row_bytes = counters.size() / n_parts, end = row_bytes - sizeof(uint64_t);
  for (size_t type = 0; type < places.size(); ++type) {
    const uint8_t* counter = counters.data() + std::min<size_t>(places[type], end);
    const uint64_t mask = low_bytes(~uint64_t{0}, widths[type]);
    for (size_t p = 0; p < n_parts; ++p, counter += row_bytes) {
      counts[type * n_parts + p] = static_cast<int64_t>(load<uint64_t>(counter) & mask);
    }
  }
}

void score_deals(const Deals& deals, std::span<const int64_t> counts, std::span<int64_t> observed,
                 std::span<int64_t> by_chance) {
  const size_t n_parts = deals.shares.size(), n_deals = deals.count(), n_types = observed.size();
  std::vector<float> held(n_deals), sums(n_deals);  // `held` is the first hand's share of tokens
  for (size_t deal = 0; deal < n_deals; ++deal) {
    double share = 0;
    for (size_t p = 0; p < n_parts; ++p) share += deals.shares[p] * deals.hands[p * n_deals + deal];
    held[deal] = static_cast<float>(share);
  }
  std::vector<double> uses(n_parts);
  std::vector<int32_t> steps(n_deals);
  std::vector<Term> terms(n_parts + 4);
  const auto top = static_cast<float>(by_chance.size() - 1);
  for (size_t type = 0; type < n_types; ++type) {
    double total = 0, squares = 0;
    size_t present = 0;
    for (size_t p = 0; p < n_parts; ++p) {
      total += uses[p] = static_cast<double>(counts[type * n_parts + p]);
      present += uses[p] > 0;
    }
    for (size_t p = 0; p < n_parts; ++p) {
      const double excess = uses[p] - total * deals.shares[p];
      squares += excess * excess;
    }
    const double scale = kStepsAScore / std::max(std::sqrt(squares), 1e-3);
    // Most types are in few parts: add up those, and take off the expected count once. For a common
    // type that would subtract two large numbers, so each part's is taken off beforehand.
    const bool sparse = 4 * present < 3 * n_parts;
    size_t n_terms = 0;
    for (size_t p = 0; p < n_parts; ++p) {
      const double weight = uses[p] - (sparse ? 0 : total * deals.shares[p]);
      terms[n_terms] = {&deals.hands[p * n_deals], static_cast<float>(weight * scale)};
      n_terms += weight != 0;
    }
    terms[n_terms++] = {held.data(), sparse ? static_cast<float>(-total * scale) : 0};
    while (n_terms % 4 != 0) terms[n_terms++] = {held.data(), 0};
    sum_terms(std::span(terms).first(n_terms), sums);

    const float size = std::min(std::abs(sums[0]), top) - kRoundingInSteps;
    observed[type] = static_cast<int64_t>(size) * (sums[0] < 0 ? -1 : 1);
    for (size_t deal = 0; deal < n_deals; ++deal) {
      const float step = std::abs(sums[deal]);
      steps[deal] = static_cast<int32_t>(step < top ? step : top);
    }
    for (size_t deal = 1; deal < n_deals; ++deal) ++by_chance[static_cast<size_t>(steps[deal])];
  }
}

}  // namespace lexcount
