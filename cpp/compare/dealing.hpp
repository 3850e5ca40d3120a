// The loops behind the tests of a comparison, which deal parts of two texts into two new texts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lexcount {

// Adds one to each token's counter, which begins at byte `place_of_rank[token]` of `counters`.
// Ranks past the end of that table share its last entry.
//
// A counter is as wide as its type's known total needs, from one byte to eight. Adding one to the
// eight bytes from its start therefore never carries into a neighbour, and one loop with no branch
// serves every width.
void add_to_counters(std::span<const uint32_t> tokens, std::span<const uint32_t> place_of_rank,
                     std::span<uint8_t> counters);

// From a row of counters for each part to a row of counts for each type. A width of 0 reads as 0.
void read_counters(std::span<const uint8_t> counters, size_t n_parts,
                   std::span<const uint32_t> places, std::span<const uint8_t> widths,
                   std::span<int64_t> counts);

// Scores are rounded down to steps of this size, so that equal scores tie whatever the order of
// their sums, and a histogram can hold those of every deal.
constexpr size_t kStepsAScore = 1024;

struct Deals {
  std::span<const double> shares;  // of all tokens, in each part
  std::span<const float> hands;    // a row a part: 1 in each deal that gives it to the first text
  size_t count() const { return hands.size() / shares.size(); }
};

// A type's score in a deal is the size of its excess in the first hand, over the root of the summed
// squares of its excesses in the parts. `counts` has a row a type and a column a part.
//
// Deal 0 is the real one, and gives each type's `observed` step, negative for a lack. The others
// are added to `by_chance`, which must have room for a score of sqrt(parts).
void score_deals(const Deals& deals, std::span<const int64_t> counts, std::span<int64_t> observed,
                 std::span<int64_t> by_chance);

}  // namespace lexcount
