#include "platform/pages.hpp"

#include <cstdint>
#include <cstring>
#include <new>

#if defined(__linux__) && !defined(LEXCOUNT_SANITIZE)
#include <pthread.h>
#include <sys/mman.h>

#include <mutex>

namespace lexcount {
namespace {

// Faulting in one huge page costs as much as forty small ones, which hold a thirteenth as much.
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestInSlab = kHugePage / 4;
constexpr size_t kCacheLine = 64;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

char* map_huge_pages(size_t bytes) {
  void* mapping = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  // The kernel backs only aligned ranges with huge pages.
  char* start = static_cast<char*>(mapping);
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, kHugePage - lead);
  madvise(start + lead, bytes, MADV_HUGEPAGE);
  return start + lead;
}

// Smaller blocks are cut in turn from one huge page, which goes when the last of them does.
struct Slab {
  size_t used = kCacheLine, holders = 1;  // being the current slab counts as a holder
};
std::mutex slab_mutex;
Slab* current_slab = nullptr;

// A child of fork() must not inherit the lock from a thread that it lacks.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { slab_mutex.lock(); }, [] { slab_mutex.unlock(); }, [] { slab_mutex.unlock(); });

void let_go(Slab* slab) {
  if (slab && --slab->holders == 0) munmap(slab, kHugePage);
}

}  // namespace

size_t page_footprint(size_t bytes) {
  return round_up(bytes, bytes > kLargestInSlab ? kHugePage : kCacheLine);
}

void* allocate_pages(size_t bytes) {
  if (bytes > kLargestInSlab) return map_huge_pages(round_up(bytes, kHugePage));
  const std::lock_guard lock(slab_mutex);
  if (!current_slab || current_slab->used + bytes > kHugePage) {
    Slab* fresh = new (map_huge_pages(kHugePage)) Slab;
    let_go(current_slab);
    current_slab = fresh;
  }
  char* block = reinterpret_cast<char*>(current_slab) + current_slab->used;
  current_slab->used += round_up(bytes, kCacheLine);
  ++current_slab->holders;
  return block;
}

void release_pages(void* pages, size_t bytes) noexcept {
  if (bytes > kLargestInSlab) {
    munmap(pages, round_up(bytes, kHugePage));
  } else if (bytes > 0) {
    const std::lock_guard lock(slab_mutex);
    let_go(reinterpret_cast<Slab*>(reinterpret_cast<uintptr_t>(pages) / kHugePage * kHugePage));
  }
}

// Moving pages spares copying them, zeroing their replacements and holding both at once.
static bool move_pages(void* from, size_t bytes, void* to) {
  const size_t size = round_up(bytes, kHugePage);
  return bytes > kLargestInSlab &&
         mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

}  // namespace lexcount
#else
namespace lexcount {

constexpr std::align_val_t kCacheLine{64};

size_t page_footprint(size_t bytes) { return bytes; }

void* allocate_pages(size_t bytes) {
  return std::memset(::operator new(bytes, kCacheLine), 0, bytes);
}

void release_pages(void* pages, size_t) noexcept { ::operator delete(pages, kCacheLine); }

static bool move_pages(void*, size_t, void*) { return false; }

}  // namespace lexcount
#endif

namespace lexcount {

void* grow_pages(void* pages, size_t bytes, size_t used, size_t new_bytes) {
  void* grown = allocate_pages(new_bytes);
  if (move_pages(pages, bytes, grown)) return grown;
  if (used > 0) std::memcpy(grown, pages, used);
  release_pages(pages, bytes);
  return grown;
}

}  // namespace lexcount
