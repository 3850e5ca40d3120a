#include "merge/combiner.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace lexcount {

constexpr size_t kSumsInCache = 4096;

// Bins are alike, so the last one tells how many sums to expect, unless this one has fewer records.
void Combiner::clear(size_t bytes_to_come) {
  constexpr size_t kBytesARecord = 10;
  const size_t expected = std::min(sums_.size(), bytes_to_come / kBytesARecord);
  // Each probe past the first is a wrong guess, so a table that fits in cache is sparser.
  slots_.resize(std::bit_ceil((expected < kSumsInCache ? 5 : 2) * (expected + kBatch)));
  std::fill(slots_.begin(), slots_.end(), Slot{});
  sums_.clear();
  keys_.clear();
}

void Combiner::grow() {
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.sum == 0) continue;
    size_t i = slot.hash & mask;
    while (slots_[i].sum != 0) i = (i + 1) & mask;
    slots_[i] = slot;
  }
}

void Combiner::add(ByteView block, size_t pass, size_t passes) {
  const uint64_t seed = ~hash_seed();  // not that of the bins
  for (const uint8_t *p = block.data(), *end = p + block.size(); p < end;) {
    if (2 * (sums_.size() + kBatch) > slots_.size()) grow();
    const size_t mask = slots_.size() - 1;
    size_t count = 0;
    for (Record record; p < end && count < kBatch;) {
      const ByteView key = record.unpack(p);
      const uint64_t hash = hash_bytes(key.data(), key.size(), seed);
      prefetch(&slots_[hash & mask]);
      pending_[count] = {key, static_cast<uint32_t>(hash), record.tally};
      count += ((hash >> 32) * passes >> 32) == pass;
    }
    add({pending_.data(), count});
  }
}

void Combiner::add(std::span<const Pending> batch) {
  const size_t mask = slots_.size() - 1;
  for (const Pending& record : batch.first(sums_.size() < kSumsInCache ? 0 : batch.size())) {
    const Slot home = slots_[record.hash & mask];
    prefetch(sums_.data() + (home.hash == record.hash && home.sum ? home.sum - 1 : 0));
  }
  for (const auto& [key, hash, tally] : batch) {
    const auto holds_key = [&key = key, this](Slot slot) {
      const ByteView held = key_of(sums_[slot.sum - 1]);
      return held.size() == key.size() && same_bytes(held.data(), key.data(), key.size());
    };
    size_t i = hash & mask;
    while (slots_[i].sum != 0 && !(slots_[i].hash == hash && holds_key(slots_[i])))
      i = (i + 1) & mask;
    if (slots_[i].sum != 0) {
      sums_[slots_[i].sum - 1].tally.add(tally);
      continue;
    }
    sums_.push_back({tally, uint32_t(keys_.size()), uint32_t(key.size())});
    copy_overrunning(key, keys_.extend(key.size()));
    slots_[i] = {hash, static_cast<uint32_t>(sums_.size())};
  }
}

}  // namespace lexcount
