#include "count/key_table.hpp"

#include <algorithm>
#include <random>

#include "simd/portable_key.hpp"
#include "support/errors.hpp"

namespace lexcount {
namespace {

constexpr size_t kFirstSlots = 1 << 12;
constexpr size_t kProbedAtOnce = 256;  // what is fetched for these stays in the first-level cache
constexpr size_t kCachedKeys = 1 << 17;

// What a Key holds for a string too long for it.
struct LongKey {
  uint64_t offset;
  uint32_t size, hash;
};
constexpr uint8_t kLongMark = 0xFF;

}  // namespace

uint64_t hash_seed() {
  static const uint64_t seed = [] {
    std::random_device device;
    return uint64_t{device()} << 32 | device();
  }();
  return seed;
}

KeyTable::KeyTable(const Kernel& kernel)
    : kernel_(kernel), seed_(hash_seed()), keys_(1), slots_(kFirstSlots) {}

void KeyTable::clear() {
  keys_.resize(1);
  indexed_.clear();
  long_keys_.clear();
  slots_.assign_zeros(slots_.size());
}

ByteView KeyTable::operator[](uint32_t number) const {
  const Key& key = keys_[number];
  if (key.size != kLongMark) return {key.bytes, key.size};
  const auto place = load<LongKey>(key.bytes);
  return {long_keys_.data() + place.offset, place.size};
}

void KeyTable::intern(const uint8_t* text, Pieces pieces, uint32_t* numbers) {
  added_.clear();
  Lookup lookup;
  for (size_t start = 0; start < pieces.count; start += kLookupBatch) {
    const Pieces batch{pieces.begins + start, pieces.ends + start,
                       std::min(kLookupBatch, pieces.count - start)};
    const KeyIndex index{slots_.data(), static_cast<uint32_t>(slots_.size() - 1), keys_.data(),
                         seed_};
    for (std::span rest(lookup.missed, kernel_.find(index, text, batch, lookup)); !rest.empty();) {
      const std::span missed = rest.first(std::min(rest.size(), kProbedAtOnce));
      rest = rest.subspan(missed.size());
      reserve(indexed_.size() + missed.size());
      prepare_probes(text, batch, missed, lookup);
      for (const uint32_t i : missed) {
        const uint32_t begin = batch.begins[i], size = batch.ends[i] - begin, next = limit();
        lookup.numbers[i] = size <= Key::kMaxInline
                                ? intern_short(text + begin, size, lookup.hashes[i])
                                : intern_long(text + begin, size, lookup.hashes[i]);
        if (lookup.numbers[i] == next) added_.add(begin, begin + size);
      }
    }
    std::copy_n(lookup.numbers, batch.count, numbers + start);
  }
}

// Fetches the memory that probing will need, and hashes long keys, which the kernel saw only in
// part.
void KeyTable::prepare_probes(const uint8_t* text, Pieces pieces, std::span<const uint32_t> missed,
                              Lookup& lookup) const {
  const size_t mask = slots_.size() - 1;
  uint32_t long_pieces[kProbedAtOnce];
  size_t count = 0;
  for (const uint32_t i : missed) {
    long_pieces[count] = i;
    count += pieces.ends[i] - pieces.begins[i] > Key::kMaxInline;
    prefetch(&keys_[slots_[(lookup.hashes[i] + 1) & mask]]);
    prefetch(&keys_[slots_[(lookup.hashes[i] + 2) & mask]]);
  }
  const std::span longs(long_pieces, count);
  for (const uint32_t i : longs) {
    const uint64_t hash =
        hash_bytes(text + pieces.begins[i], pieces.ends[i] - pieces.begins[i], seed_);
    prefetch(&slots_[(lookup.hashes[i] = static_cast<uint32_t>(hash)) & mask]);
  }
  for (const uint32_t i : longs) prefetch(&keys_[slots_[lookup.hashes[i] & mask]]);
  for (const uint32_t i : longs) {
    const Key& key = keys_[slots_[lookup.hashes[i] & mask]];
    prefetch(long_keys_.data() + (key.size == kLongMark ? load<LongKey>(key.bytes).offset : 0));
  }
}

// The slot that holds the matching key, or the empty one where it belongs.
template <class Matches>
uint32_t& KeyTable::probe(uint32_t hash, Matches matches) {
  for (size_t mask = slots_.size() - 1, i = hash & mask;; i = (i + 1) & mask) {
    if (slots_[i] == 0 || matches(keys_[slots_[i]])) return slots_[i];
  }
}

uint32_t KeyTable::intern_short(const uint8_t* bytes, uint32_t size, uint32_t hash) {
  Key key;
  PortableKeys::make(bytes, kKeyShapes.of_size[size], key);
  uint32_t& slot = probe(hash, [&](const Key& other) { return same_key(key, other); });
  if (slot == 0) {
    slot = limit();
    keys_.push_back(key);
    indexed_.push_back({hash, slot});
  }
  return slot;
}

uint32_t KeyTable::intern_long(const uint8_t* bytes, uint32_t size, uint32_t hash) {
  uint32_t& slot = probe(hash, [&](const Key& other) {
    const auto place = load<LongKey>(other.bytes);
    return other.size == kLongMark && place.hash == hash && place.size == size &&
           std::memcmp(long_keys_.data() + place.offset, bytes, size) == 0;
  });
  if (slot == 0) {
    slot = limit();
    add_long(bytes, size, hash);
    indexed_.push_back({hash, slot});
  }
  return slot;
}

void KeyTable::add_long(const uint8_t* bytes, uint32_t size, uint32_t hash) {
  Key key{{}, kLongMark};
  const LongKey place{long_keys_.size(), size, hash};
  std::memcpy(key.bytes, &place, sizeof place);
  keys_.push_back(key);
  long_keys_.append(bytes, size);
}

void KeyTable::append(const uint8_t* text, Pieces pieces, uint32_t* numbers) {
  for (size_t i = 0; i < pieces.count; ++i) {
    const uint32_t size = pieces.ends[i] - pieces.begins[i];
    numbers[i] = limit();
    if (size <= Key::kMaxInline) {
      PortableKeys::make(text + pieces.begins[i], kKeyShapes.of_size[size], *keys_.extend(1));
    } else {
      add_long(text + pieces.begins[i], size, 0);
    }
  }
}

// A key away from home costs ten times as much, so the index is sparse while it fits in cache.
// Earlier keys, which tend to be commoner, get their homes.
void KeyTable::reserve(size_t keys) {
  if (keys * (keys < kCachedKeys ? 4 : 3) <= slots_.size()) return;
  if (keys >= size_t{1} << 30) throw BadInput("one table cannot hold more than a billion types");
  slots_.assign_zeros(slots_.size() * (slots_.size() < size_t{1} << 18 ? 4 : 2));
  const size_t mask = slots_.size() - 1;
  for (const Indexed& key : indexed_) {
    prefetch(&slots_[(&key)[24].hash & mask]);
    size_t i = key.hash & mask;
    while (slots_[i] != 0) i = (i + 1) & mask;
    slots_[i] = key.number;
  }
}

}  // namespace lexcount
