#include "platform/pages.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>

#if defined(__linux__) && !defined(LEXCOUNT_SANITIZE)
#include <sys/mman.h>
#define LEXCOUNT_MAPS_PAGES
#endif

namespace lexcount {
namespace {

constexpr std::align_val_t kCacheLine{64};

#ifdef LEXCOUNT_MAPS_PAGES
// Tables grow in small steps within a larger range of addresses, and each step's pages are asked
// for in one call. That costs a third as much as faulting them in one by one, and never copies.
constexpr size_t kStep = size_t{64} << 10;
constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE; a kernel before 5.14 declines it

// Huge pages are faster still on bare metal, but a virtual machine's host often has to fault each
// one in, at eighty times the cost. So only large tables, which can repay that, get them.
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestOnHugePages = size_t{16} << 20;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

size_t mapped_size(size_t bytes) {
  return bytes < kSmallestOnHugePages ? kSmallestOnHugePages : 2 * std::bit_ceil(bytes + 1);
}

char* map_addresses(size_t size) {
  void* mapping = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  // The kernel backs only aligned ranges with huge pages.
  char* start = static_cast<char*>(mapping);
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + size, kHugePage - lead);
  return start + lead;
}

void* grow_mapping(void* pages, size_t bytes, size_t used, size_t new_bytes) {
  const size_t size = bytes < kStep ? 0 : mapped_size(bytes), new_size = mapped_size(new_bytes);
  char* grown = new_size == size ? static_cast<char*>(pages) : map_addresses(new_size);
  const bool kept =
      grown == pages || (size > 0 && mremap(pages, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED,
                                            grown) != MAP_FAILED);
  if (grown != pages) {
    madvise(grown, new_size, new_bytes < kSmallestOnHugePages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  }
  const size_t present = kept ? bytes : 0;
  if (new_bytes < kSmallestOnHugePages)
    madvise(grown + present, new_bytes - present, kPopulateWrite);
  if (!kept) {
    if (used > 0) std::memcpy(grown, pages, used);
    release_pages(pages, bytes);
  }
  return grown;
}
#endif

}  // namespace

size_t grown_size(size_t bytes, size_t needed) {
#ifdef LEXCOUNT_MAPS_PAGES
  if (needed > kStep / 2) return round_up(std::max(needed, bytes + bytes / 8), kStep);
#endif
  return std::bit_ceil(std::max({needed, 2 * bytes, size_t{4096}}));
}

void* grow_pages(void* pages, size_t bytes, size_t used, size_t new_bytes) {
#ifdef LEXCOUNT_MAPS_PAGES
  if (new_bytes >= kStep) return grow_mapping(pages, bytes, used, new_bytes);
#endif
  void* grown = std::memset(::operator new(new_bytes, kCacheLine), 0, new_bytes);
  if (used > 0) std::memcpy(grown, pages, used);
  release_pages(pages, bytes);
  return grown;
}

void release_pages(void* pages, [[maybe_unused]] size_t bytes) noexcept {
#ifdef LEXCOUNT_MAPS_PAGES
  if (bytes >= kStep) {
    munmap(pages, mapped_size(bytes));
    return;
  }
#endif
  ::operator delete(pages, kCacheLine);
}

}  // namespace lexcount
