// Counting the pairs of types that occur near each other.
#pragma once

#include <cstdint>

#include "corpus/sample.hpp"
#include "ngrams/sorted.hpp"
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

// For a corpus of any size: two rows for each such pair, one from each end. The table's parts
// follow one another in the order of the ranks.
void write_pairs(const Sample& batch, size_t span, SortedNgrams::Writer& writer);

// Reads on in such a table until it has `most` neighbours or the part ends. One after another, the
// results make up all the links, and every node's neighbours by rising rank.
struct LinksAndNeighbours {
  Links links;
  Buffer<uint32_t> neighbours;
};
LinksAndNeighbours read_links(SortedNgrams::Reader& row, size_t most);

}  // namespace lexcount
