// Counting the pairs of types that occur near each other.
#pragma once

#include <cstdint>

#include "corpus/sample.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// One entry a distinct pair, by its higher rank and then by its lower.
struct Links {
  Buffer<uint32_t> ends;  // two a link: the lower rank, then the higher
  Buffer<int64_t> weights;
  Buffer<uint16_t> folds;  // bit f is set if the pair occurs in fold f
};

// Links each two different types within `span` tokens of each other in one passage.
Links count_links(const Sample& sample, size_t span);

}  // namespace lexcount
