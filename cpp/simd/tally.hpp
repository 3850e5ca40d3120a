// Counting pieces, written once over each instruction set's `IntLanes`.
#pragma once

#include "simd/find_short.hpp"
#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {
namespace {

// A branch on each first sight would be guessed wrong, and only after a cache miss. So the first
// loop merely counts and keeps what it found, and the second goes through that eight at a time.
template <class IntLanes>
void tally(uint32_t* tallies, const uint32_t* numbers, size_t count, Tallied& out) {
  uint32_t* const found = out.found;
  const auto add = [&](size_t i) {
    const uint32_t number = numbers[i], before = tallies[number];
    tallies[number] = before + Tallied::kOnce;
    found[i] = before;
  };
  constexpr size_t kAhead = 192;
  const size_t early = count > kAhead ? count - kAhead : 0;
  LEXCOUNT_UNROLL
  for (size_t i = 0; i < early; ++i) prefetch(tallies + numbers[i + kAhead]), add(i);
  LEXCOUNT_UNROLL
  for (size_t i = early; i < count; ++i) add(i);
  IntLanes::all(Tallied::kOnce).store(found + count);

  const IntLanes zero = IntLanes::all(0), is_long = IntLanes::all(Tallied::kLong);
  IntLanes total = zero;
  uint32_t* next = out.notable;
  for (size_t i = 0; i < count; i += kLanes) {
    const IntLanes before = IntLanes::load(found + i);
    const IntLanes tokens = before & IntLanes::all(Tallied::kLong - 1),
                   sums = tokens.running_sums();
    (total + sums - tokens).store(out.positions + i);
    total = total + sums.last();
    const uint32_t unseen = (before.template right<Tallied::kCountShift>() == zero).bits();
    next = put_lanes<IntLanes>(unseen | ((before & is_long) == is_long).bits(), i, next);
  }
  uint32_t totals[kLanes];
  total.store(totals);
  out.tokens = totals[0];
  out.notables = static_cast<uint32_t>(next - out.notable);
}

}  // namespace
}  // namespace lexcount
