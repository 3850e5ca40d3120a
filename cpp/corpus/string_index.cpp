#include "corpus/string_index.hpp"

#include <algorithm>

#include "corpus/passages.hpp"
#include "count/key_table.hpp"

namespace lexcount {
namespace {

// A large index is far from the cache, so the memory for this many strings is asked for at once.
constexpr size_t kAhead = 32;

}  // namespace

StringIndex::StringIndex(const Strings& strings)
    : strings_(strings), slots_(std::bit_ceil(strings.size() * 3 / 2 + 2)) {
  strings.check();
  if (strings.size() >= kMissing) throw std::out_of_range("too many strings for one index");
  const uint64_t seed = hash_seed();
  uint64_t hashes[kAhead];
  for (size_t start = 0; start < strings.size(); start += kAhead) {
    const size_t count = std::min(kAhead, strings.size() - start);
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = hash_exactly(strings[start + i], seed);
      prefetch(&slots_[hashes[i] & (slots_.size() - 1)]);
    }
    for (size_t i = 0; i < count; ++i) {
      Slot& slot = slots_[probe(strings[start + i], hashes[i])];
      if (slot.number == 0) slot = {uint32_t(hashes[i] >> 32), uint32_t(start + i + 1)};
    }
  }
}

void StringIndex::find(const Strings& queries, uint32_t first_row, std::span<uint32_t> rows) const {
  queries.check();
  if (rows.size() != queries.size()) throw std::out_of_range("each query needs a row");
  const uint64_t seed = hash_seed();
  const size_t mask = slots_.size() - 1;
  uint64_t hashes[kAhead];
  size_t wanted[kAhead];
  for (size_t next = 0; next < queries.size();) {
    size_t count = 0;
    for (; next < queries.size() && count < kAhead; ++next) {
      if (rows[next] != kMissing) continue;
      hashes[count] = hash_exactly(queries[next], seed);
      prefetch(&slots_[hashes[count] & mask]);
      wanted[count++] = next;
    }
    for (size_t i = 0; i < count; ++i) {
      if (const uint32_t n = slots_[hashes[i] & mask].number) prefetch(&strings_.begins[n - 1]);
    }
    for (size_t i = 0; i < count; ++i) {
      if (const uint32_t n = slots_[hashes[i] & mask].number) prefetch(strings_[n - 1].data());
    }
    for (size_t i = 0; i < count; ++i) {
      if (const uint32_t n = slots_[probe(queries[wanted[i]], hashes[i])].number) {
        rows[wanted[i]] = first_row + n - 1;
      }
    }
  }
}

size_t StringIndex::probe(ByteView string, uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot slot = slots_[at];
    if (slot.number == 0) return at;
    if (slot.tag == hash >> 32 && std::ranges::equal(strings_[slot.number - 1], string)) return at;
  }
}

}  // namespace lexcount
