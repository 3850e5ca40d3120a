#include "count/key_table.hpp"

#include <algorithm>
#include <random>

#include "simd/portable_key.hpp"
#include "support/errors.hpp"

namespace lexcount {
namespace {

constexpr size_t kBatch = 1024;
constexpr size_t kFirstSlots = 1 << 12;

// What a Key holds for a string too long for it.
struct LongKey {
  uint64_t offset;
  uint32_t size, hash;
};
constexpr uint8_t kLongMark = 0xFF;

// `flags` are 0 or 1, with room for 64 more.
size_t list_zeros(uint8_t* flags, size_t count, uint16_t* positions) {
  std::fill_n(flags + count, 64, 1);
  size_t zeros = 0;
  for (size_t start = 0; start < count; start += 64) {
    uint64_t ones = 0;
    // The product gathers eight flags in its top byte.
    for (size_t i = 0; i < 64; i += 8) ones |= (load<uint64_t>(flags + start + i) * 0x0102040810204080 >> 56) << i;
    for (uint64_t rest = ~ones; rest; rest &= rest - 1) {
      positions[zeros++] = static_cast<uint16_t>(start + static_cast<size_t>(std::countr_zero(rest)));
    }
  }
  return zeros;
}

}  // namespace

uint64_t hash_seed() {
  static const uint64_t seed = [] {
    std::random_device device;
    return uint64_t{device()} << 32 | device();
  }();
  return seed;
}

KeyTable::KeyTable(const Kernel& kernel)
    : kernel_(kernel), seed_(hash_seed()), keys_(1), hashes_(1), slots_(kFirstSlots) {}

void KeyTable::clear() {
  keys_.resize(1);
  hashes_.resize(1);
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
  uint32_t hashes[kBatch];
  uint16_t missed[kBatch], missed_long[kBatch];
  uint8_t found[kBatch + 64];
  for (size_t start = 0; start < pieces.count; start += kBatch, numbers += kBatch) {
    const Pieces batch{pieces.begins + start, pieces.ends + start,
                       std::min(kBatch, pieces.count - start)};
    reserve(keys_.size() + batch.count);
    const KeyIndex index{slots_.data(), static_cast<uint32_t>(slots_.size() - 1), keys_.data(),
                         seed_};
    kernel_.find(index, text, batch, hashes, numbers, found);
    const size_t misses = list_zeros(found, batch.count, missed);
    // The kernel hashes only a key's first bytes, so long keys have their memory fetched here.
    size_t long_keys = 0;
    for (size_t m = 0; m < misses; ++m) {
      const uint32_t i = missed[m];
      missed_long[long_keys] = missed[m];
      long_keys += batch.ends[i] - batch.begins[i] > Key::kMaxInline;
      prefetch(&keys_[slots_[(hashes[i] + 1) & index.mask]]);
    }
    for (const uint32_t i : std::span(missed_long, long_keys)) {
      hashes[i] = static_cast<uint32_t>(hash_bytes(text + batch.begins[i], batch.ends[i] - batch.begins[i], seed_));
      prefetch(&slots_[hashes[i] & index.mask]);
    }
    for (const uint32_t i : std::span(missed_long, long_keys)) prefetch(&keys_[slots_[hashes[i] & index.mask]]);
    for (const uint32_t i : std::span(missed_long, long_keys)) {
      const Key& key = keys_[slots_[hashes[i] & index.mask]];
      if (key.size == kLongMark) prefetch(&long_keys_[load<LongKey>(key.bytes).offset]);
    }
    for (const uint32_t i : std::span(missed, misses)) {
      const uint32_t begin = batch.begins[i], size = batch.ends[i] - begin, next = limit();
      numbers[i] = size <= Key::kMaxInline ? intern_short(text + begin, size, hashes[i])
                                           : intern_long(text + begin, size, hashes[i]);
      if (numbers[i] == next) added_.add(begin, begin + size);
    }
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
  const PortableKey key(bytes, size);
  uint32_t& slot = probe(hash, [&](const Key& other) { return key.equals(other); });
  if (slot == 0) {
    slot = limit();
    std::memcpy(keys_.extend(1), key.words, sizeof(Key));
    hashes_.push_back(hash);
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
    Key key{{}, kLongMark};
    const LongKey place{long_keys_.size(), size, hash};
    std::memcpy(key.bytes, &place, sizeof place);
    keys_.push_back(key);
    hashes_.push_back(hash);
    long_keys_.append(bytes, size);
  }
  return slot;
}

// Keeps the index at most a third full. Earlier keys, which tend to be commoner, get their homes.
void KeyTable::reserve(size_t keys) {
  if (keys * 3 <= slots_.size()) return;
  if (keys >= size_t{1} << 30) throw BadInput("one table cannot hold more than a billion types");
  slots_ = Buffer<uint32_t>(slots_.size() * (slots_.size() < size_t{1} << 20 ? 4 : 2));
  const size_t mask = slots_.size() - 1;
  for (uint32_t number = 1; number < limit(); ++number) {
    prefetch(&slots_[hashes_[number + 32] & mask]);
    size_t i = hashes_[number] & mask;
    while (slots_[i] != 0) i = (i + 1) & mask;
    slots_[i] = number;
  }
}

}  // namespace lexcount
