// The vocabulary of documents whose tokens are drawn at random from a whole corpus.
#pragma once

#include <cstdint>
#include <span>

namespace lexcount {

// The corpus has `types[j]` types of `uses[j]` uses each. Document d grows through the first
// `reach[d]` of the rising `lengths`, and `out[d * lengths.size() + i]` gets its types at length i.
void draw_vocabularies(std::span<const int64_t> uses, std::span<const int64_t> types,
                       std::span<const int64_t> lengths, std::span<const int64_t> reach,
                       uint64_t seed, std::span<int64_t> out);

}  // namespace lexcount
