#include "platform/mappings.hpp"

#ifdef LEXCOUNT_MAPS_PAGES
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>

namespace lexcount {
namespace {

// Huge pages are fastest on bare metal, but a virtual machine's host often has to fault each one
// in, at eighty times the cost. So only large blocks, which can repay that, get them.
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLarge = size_t{16} << 20;

size_t large_range(size_t bytes) { return 2 * std::bit_ceil(bytes + 1); }

char* map_range(size_t size, int advice) {
  void* mapping = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  // The kernel backs only aligned ranges with huge pages.
  char* start = static_cast<char*>(mapping);
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + size, kHugePage - lead);
  madvise(start + lead, size, advice);
  return start + lead;
}

// The head of a range of kLarge that holds a smaller block. The block follows it.
struct alignas(64) Small {
  static constexpr size_t kPage = 4096;
  size_t resident = 0;  // of the block; what lies past its current size may be dirty
  Small* next_spare = nullptr;

  static Small* of(void* block) { return static_cast<Small*>(block) - 1; }
  char* block() { return reinterpret_cast<char*>(this + 1); }

  // Asking for fresh pages in one call costs a third as much as faulting them in one by one.
  void zero(size_t from, size_t to) {
    constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE; a kernel before 5.14 declines it
    if (from < resident) std::memset(block() + from, 0, std::min(to, resident) - from);
    if (to <= resident) return;
    madvise(reinterpret_cast<char*>(this) + resident, to - resident + kPage, kPopulateWrite);
    resident = to;
  }
};

std::mutex spare_mutex;
Small* spares = nullptr;
size_t spare_bytes = 0, spare_limit = size_t{64} << 20;

// A child of fork() must not inherit the lock from a thread that it lacks.
[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { spare_mutex.lock(); }, [] { spare_mutex.unlock(); }, [] { spare_mutex.unlock(); });

// The link to the smallest spare that is resident for `bytes` and not wastefully more.
Small** fitting_spare(size_t bytes) {
  Small** best = nullptr;
  for (Small** link = &spares; *link; link = &(*link)->next_spare) {
    const size_t resident = (*link)->resident;
    if (resident >= bytes && resident <= 8 * bytes && (!best || resident < (*best)->resident))
      best = link;
  }
  return best;
}

Small* take_spare(Small** link) {
  Small* spare = *link;
  *link = spare->next_spare;
  spare_bytes -= spare->resident;
  return spare;
}

}  // namespace

void* new_mapping(size_t bytes, size_t zero_from) {
  if (bytes >= kLarge) return map_range(large_range(bytes), MADV_HUGEPAGE);
  Small* small = nullptr;
  {
    const std::lock_guard lock(spare_mutex);
    if (Small** link = fitting_spare(bytes)) small = take_spare(link);
  }
  if (!small) small = new (map_range(kLarge, MADV_NOHUGEPAGE)) Small;
  small->zero(zero_from, bytes);
  return small->block();
}

void* extend_mapping(void* block, size_t bytes, size_t new_bytes) {
  if (bytes >= kLarge) {
    const size_t range = large_range(bytes), new_range = large_range(new_bytes);
    if (new_range == range) return block;
    char* moved = map_range(new_range, MADV_HUGEPAGE);
    if (mremap(block, range, new_range, MREMAP_MAYMOVE | MREMAP_FIXED, moved) != MAP_FAILED)
      return moved;
    munmap(moved, new_range);
    return nullptr;
  }
  Small* small = Small::of(block);
  if (new_bytes >= kLarge) return nullptr;
  if (new_bytes > small->resident) {
    const std::lock_guard lock(spare_mutex);
    if (fitting_spare(new_bytes)) return nullptr;
  }
  small->zero(bytes, new_bytes);
  return block;
}

void release_mapping(void* block, size_t bytes) noexcept {
  if (bytes >= kLarge) return static_cast<void>(munmap(block, large_range(bytes)));
  Small* small = Small::of(block);
  {
    const std::lock_guard lock(spare_mutex);
    if (spare_bytes + small->resident <= spare_limit) {
      spare_bytes += small->resident;
      small->next_spare = spares;
      spares = small;
      return;
    }
  }
  munmap(small, kLarge);
}

void limit_spare_mappings(size_t bytes) {
  const std::lock_guard lock(spare_mutex);
  spare_limit = bytes;
  while (spare_bytes > spare_limit) {
    Small* spare = take_spare(&spares);
    munmap(spare, kLarge);
  }
}

}  // namespace lexcount
#endif
