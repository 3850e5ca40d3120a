// A key in four ordinary registers.
#pragma once

#include "simd/kernel.hpp"
#include "support/bits.hpp"

namespace lexcount {

struct PortableKey {
  uint64_t words[4];

  PortableKey() = default;
  PortableKey(const uint8_t* text, uint32_t size) {
    const KeyShape& shape = kKeyShapes.of_size[size];
    for (int i = 0; i < 4; ++i) words[i] = (load<uint64_t>(text + 8 * i) & word(shape.keep, i));
    words[3] |= word(shape.size, 3);
  }
  static uint64_t word(const Key& key, int i) {
    return load<uint64_t>(reinterpret_cast<const uint8_t*>(&key) + 8 * i);
  }
  uint32_t hash(uint64_t seed) const {
    const uint64_t tail = mix(words[2] ^ seed, words[3] ^ kGoldenRatio);
    return static_cast<uint32_t>(mix(words[0] ^ seed, words[1] ^ tail) * kGoldenRatio >> 32);
  }
  bool equals(const Key& key) const {
    uint64_t difference = 0;
    for (int i = 0; i < 4; ++i) difference |= words[i] ^ word(key, i);
    return difference == 0;
  }
};

}  // namespace lexcount
