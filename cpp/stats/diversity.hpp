// The measures of lexical diversity that read tokens in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lexcount {

// The mean share of distinct tokens in every window; there must be at least one window.
double moving_type_token_ratio(std::span<const std::uint32_t> tokens, std::size_t window);

// MTLD's factors in one direction: how many runs end as their type-token ratio falls to
// `threshold`, plus the part of the way that the last run has gone.
double count_factors(std::span<const std::uint32_t> tokens, double threshold, bool backwards);

}  // namespace lexcount
