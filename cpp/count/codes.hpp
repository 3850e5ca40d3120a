// Counting and renumbering a sequence of small integers that is already in memory.
#pragma once

#include <cstdint>
#include <span>

namespace lexcount {

// Fills both tables, which start as zeros and have an entry for each code.
void tally_codes(std::span<const uint32_t> codes, std::span<int64_t> counts,
                 std::span<int64_t> first_positions);

void renumber_codes(std::span<uint32_t> codes, std::span<const uint32_t> new_codes);

// Range i is `sizes[i]` values that go from `starts[i]` in one array to `places[i]` in another.
struct Ranges {
  std::span<const int64_t> starts, sizes, places;
};

// As renumber_codes, from ranges of one array into another.
void renumber_ranges(std::span<const uint32_t> codes, std::span<const uint32_t> new_codes,
                     const Ranges& ranges, std::span<uint32_t> to);

void copy_byte_ranges(std::span<const uint8_t> from, const Ranges& ranges, std::span<uint8_t> to);

}  // namespace lexcount
