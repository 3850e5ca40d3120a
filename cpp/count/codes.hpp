// Counting and renumbering a sequence of small integers that is already in memory.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

namespace lexcount {

// Fills both tables, which start as zeros and have an entry for each code.
inline void tally_codes(std::span<const uint32_t> codes, std::span<int64_t> counts,
                        std::span<int64_t> first_positions) {
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] >= counts.size()) throw std::out_of_range("a code has no type");
    if (counts[codes[i]]++ == 0) first_positions[codes[i]] = static_cast<int64_t>(i);
  }
}

inline void renumber_codes(std::span<uint32_t> codes, std::span<const uint32_t> new_codes) {
  for (uint32_t& code : codes) {
    if (code >= new_codes.size()) throw std::out_of_range("a code has no type");
    code = new_codes[code];
  }
}

}  // namespace lexcount
