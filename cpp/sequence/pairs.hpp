// Numbering the distinct pairs of two sequences: the step from n-grams to (n + 1)-grams.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lexcount {

// Sets codes[i] to the number of the pair (left[i], right[i]), counting from 0 in order of first
// sight, and returns how often each pair occurs. The spans have one length, below 2^32.
std::vector<uint32_t> number_pairs(std::span<const uint32_t> left, std::span<const uint32_t> right,
                                   std::span<uint32_t> codes);

}  // namespace lexcount
