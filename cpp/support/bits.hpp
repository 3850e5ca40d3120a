// Unaligned loads, prefetching and hashing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#ifdef _MSC_VER
#include <intrin.h>
#endif

#if defined(__GNUC__) && !defined(__clang__)
#define LEXCOUNT_UNROLL _Pragma("GCC unroll 8")
#else
#define LEXCOUNT_UNROLL  // other compilers unroll unasked
#endif

namespace lexcount {

static_assert(std::endian::native == std::endian::little);

using ByteView = std::span<const uint8_t>;

// These are static because kernels built for other instruction sets include them: the linker must
// not pick one copy for all.
template <class T>
static inline T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Most strings are short, and a fixed size needs no call. Both sides may be overrun by 32 bytes.
static inline void copy_overrunning(ByteView from, uint8_t* to) {
  from.size() <= 32 ? std::memcpy(to, from.data(), 32) : std::memcpy(to, from.data(), from.size());
}

static inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#elif defined(_M_X64)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// Both halves of the 128-bit product, so that every input bit reaches every output bit.
static inline uint64_t mix(uint64_t a, uint64_t b) {
#ifdef _MSC_VER
  return (a * b) ^ __umulh(a, b);
#else
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
#endif
}

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

// The low `count` bytes of a word, for any count.
static inline uint64_t low_bytes(uint64_t word, size_t count) {
  const size_t half =
      count < 8 ? 4 * count : 32;  // two shifts, since one of 64 would need a branch
  return word & ~(~uint64_t{0} << half << half);
}

// A string of up to 32 bytes, padded with zeros. Words vary in length, so a loop over their bytes
// would often be mispredicted. All 32 are read.
struct Padded {
  uint64_t words[4];
};
static inline Padded padded(const uint8_t* bytes, size_t size) {
  static constexpr uint64_t kEdge[8] = {~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}};
  const uint8_t* const keep = reinterpret_cast<const uint8_t*>(kEdge) + 32 - size;
  const auto word = [&](int at) { return load<uint64_t>(bytes + at) & load<uint64_t>(keep + at); };
  return {{word(0), word(8), word(16), word(24)}};
}

// Both may be read 32 bytes past their ends.
static inline bool same_bytes(const uint8_t* one, const uint8_t* other, size_t size) {
  if (size > 32) return std::memcmp(one, other, size) == 0;
  const Padded a = padded(one, size), b = padded(other, size);
  uint64_t differences = 0;
  for (int i = 0; i < 4; ++i) differences |= a.words[i] ^ b.words[i];
  return differences == 0;
}

// Reads up to 32 bytes past the end.
static inline uint64_t hash_bytes(const uint8_t* bytes, size_t size, uint64_t seed) {
  uint64_t hash = mix(seed ^ size, kGoldenRatio);
  const auto take_in = [&](const Padded& part) {
    hash =
        mix(part.words[2] ^ seed, part.words[3] ^ mix(part.words[0] ^ seed, part.words[1] ^ hash));
  };
  for (; size > 32; bytes += 32, size -= 32) take_in(load<Padded>(bytes));
  take_in(padded(bytes, size));
  return mix(hash, kGoldenRatio);
}

}  // namespace lexcount
