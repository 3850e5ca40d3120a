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

// Reads up to 16 bytes past the end.
static inline uint64_t hash_bytes(const uint8_t* bytes, size_t size, uint64_t seed) {
  uint64_t hash = mix(seed ^ size, kGoldenRatio);
  for (; size > 16; bytes += 16, size -= 16) {
    hash = mix(load<uint64_t>(bytes) ^ seed, load<uint64_t>(bytes + 8) ^ hash);
  }
  const uint64_t rest = low_bytes(load<uint64_t>(bytes + 8), size > 8 ? size - 8 : 0);
  return mix(mix(low_bytes(load<uint64_t>(bytes), size) ^ seed, rest ^ hash), kGoldenRatio);
}

}  // namespace lexcount
