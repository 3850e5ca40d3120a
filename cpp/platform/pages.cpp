#include "platform/pages.hpp"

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
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestMapping = size_t{128} << 10;

size_t mapped_size(size_t bytes) {
  const size_t unit = bytes >= kHugePage / 2 ? kHugePage : kSmallestMapping;
  return (bytes + unit - 1) / unit * unit;
}

void* map_pages(size_t bytes) {
  const size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapping = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  if (slack == 0) return mapping;
  // The kernel backs only aligned ranges with huge pages.
  char* start = static_cast<char*>(mapping);
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, slack - lead);
  madvise(start + lead, bytes, MADV_HUGEPAGE);
  return start + lead;
}
#endif

}  // namespace

void* allocate_pages(size_t bytes) {
#ifdef LEXCOUNT_MAPS_PAGES
  if (bytes >= kSmallestMapping) return map_pages(mapped_size(bytes));
#endif
  return std::memset(::operator new(bytes, kCacheLine), 0, bytes);
}

void release_pages(void* pages, size_t bytes) noexcept {
#ifdef LEXCOUNT_MAPS_PAGES
  if (bytes >= kSmallestMapping) {
    munmap(pages, mapped_size(bytes));
    return;
  }
#endif
  if (bytes > 0) ::operator delete(pages, kCacheLine);
}

}  // namespace lexcount
