#include "platform/pages.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "platform/mappings.hpp"

namespace lexcount {

constexpr std::align_val_t kCacheLine{64};

size_t grown_size(size_t bytes, size_t needed) {
  if (kMapsPages && needed > kMappingStep / 2) {
    return (std::max(needed, bytes + bytes / 8) + kMappingStep - 1) / kMappingStep * kMappingStep;
  }
  return std::bit_ceil(std::max({needed, 2 * bytes, size_t{4096}}));
}

void* grow_pages(void* pages, size_t bytes, size_t used, size_t new_bytes) {
  void* grown = nullptr;
  if constexpr (kMapsPages) {
    if (bytes >= kMappingStep && (grown = extend_mapping(pages, bytes, new_bytes))) return grown;
    if (new_bytes >= kMappingStep) grown = new_mapping(new_bytes, used);
  }
  if (!grown) grown = std::memset(::operator new(new_bytes, kCacheLine), 0, new_bytes);
  if (used > 0) std::memcpy(grown, pages, used);
  release_pages(pages, bytes);
  return grown;
}

void release_pages(void* pages, [[maybe_unused]] size_t bytes) noexcept {
  if constexpr (kMapsPages) {
    if (bytes >= kMappingStep) return release_mapping(pages, bytes);
  }
  ::operator delete(pages, kCacheLine);
}

void limit_spare_pages([[maybe_unused]] size_t bytes) {
  if constexpr (kMapsPages) limit_spare_mappings(bytes);
}

}  // namespace lexcount
