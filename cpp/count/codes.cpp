#include "count/codes.hpp"

#include <algorithm>
#include <stdexcept>

namespace lexcount {
namespace {

// Copies each range through `convert`.
template <class T, class Convert>
void copy_ranges(std::span<const T> from, const Ranges& ranges, std::span<T> to, Convert convert) {
  if (ranges.starts.size() != ranges.sizes.size() || ranges.places.size() != ranges.sizes.size()) {
    throw std::out_of_range("the ranges are incomplete");
  }
  for (size_t i = 0; i < ranges.sizes.size(); ++i) {
    const auto start = size_t(ranges.starts[i]), place = size_t(ranges.places[i]);
    const auto size = size_t(ranges.sizes[i]);
    if (start > from.size() || size > from.size() - start || place > to.size() ||
        size > to.size() - place) {
      throw std::out_of_range("a range lies outside its array");
    }
    std::transform(from.data() + start, from.data() + start + size, to.data() + place, convert);
  }
}

}  // namespace

void tally_codes(std::span<const uint32_t> codes, std::span<int64_t> counts,
                 std::span<int64_t> first_positions) {
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] >= counts.size()) throw std::out_of_range("a code has no type");
    if (counts[codes[i]]++ == 0) first_positions[codes[i]] = static_cast<int64_t>(i);
  }
}

void renumber_codes(std::span<uint32_t> codes, std::span<const uint32_t> new_codes) {
  for (uint32_t& code : codes) {
    if (code >= new_codes.size()) throw std::out_of_range("a code has no type");
    code = new_codes[code];
  }
}

void renumber_ranges(std::span<const uint32_t> codes, std::span<const uint32_t> new_codes,
                     const Ranges& ranges, std::span<uint32_t> to) {
  copy_ranges(codes, ranges, to, [new_codes](uint32_t code) {
    if (code >= new_codes.size()) throw std::out_of_range("a code has no type");
    return new_codes[code];
  });
}

void copy_byte_ranges(std::span<const uint8_t> from, const Ranges& ranges, std::span<uint8_t> to) {
  copy_ranges(from, ranges, to, [](uint8_t byte) { return byte; });
}

}  // namespace lexcount
