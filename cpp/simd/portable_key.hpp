// Keys in ordinary registers.
#pragma once

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {

static inline uint64_t key_word(const Key& key, int i) {
  return load<uint64_t>(reinterpret_cast<const uint8_t*>(&key) + 8 * i);
}

static inline bool same_key(const Key& a, const Key& b) {
  uint64_t difference = 0;
  for (int i = 0; i < 4; ++i) difference |= key_word(a, i) ^ key_word(b, i);
  return difference == 0;
}

struct PortableKeys {
  static void make(const uint8_t* text, const KeyShape& shape, Key& key) {
    uint64_t words[4];
    for (int i = 0; i < 4; ++i) {
      words[i] = (load<uint64_t>(text + 8 * i) & key_word(shape.keep, i)) | key_word(shape.size, i);
    }
    std::memcpy(&key, words, sizeof key);
  }

  static void hash(const Key* keys, uint64_t seed, uint32_t* hashes) {
    for (int i = 0; i < 16; ++i) {
      const uint64_t tail = mix(key_word(keys[i], 2) ^ seed, key_word(keys[i], 3) ^ kGoldenRatio);
      const uint64_t all = mix(key_word(keys[i], 0) ^ seed, key_word(keys[i], 1) ^ tail);
      hashes[i] = static_cast<uint32_t>(all * kGoldenRatio >> 32);
    }
  }

  static uint64_t differences(const Key* keys, const Key* table, const uint32_t* numbers) {
    uint64_t nibbles = 0;
    for (int i = 0; i < 16; ++i)
      nibbles |= uint64_t{!same_key(keys[i], table[numbers[i]])} << 4 * i;
    return nibbles;
  }
};

}  // namespace lexcount
