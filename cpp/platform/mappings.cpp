#include "platform/mappings.hpp"

#ifdef LEXCOUNT_MAPS_PAGES
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <mutex>
#include <new>

namespace lexcount {
namespace {

// A huge page usually costs a tenth as much as the small ones that it replaces. Where a virtual
// machine's host has to fault it in, it costs five times as much. So blocks of kLarge, which can
// repay that, always get huge pages, and those above one huge page get them until one comes slowly.
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLarge = size_t{16} << 20;

constexpr int64_t kSlowNanoseconds = 1'000'000;  // for one huge page
constexpr size_t kMostHugePages = 48;
constexpr size_t kUsualSpareLimit = size_t{64} << 20;

std::atomic<bool> huge_pages_are_slow = false;
std::atomic<size_t> spare_limit = kUsualSpareLimit;

std::atomic<size_t> huge_pages_held = 0;

// A block's last huge page is on average half unused. So there are none if the limit on spares says
// that memory is short, and only so many among the blocks of any number of threads.
bool wants_huge_pages() {
  return !huge_pages_are_slow && spare_limit >= kUsualSpareLimit &&
         huge_pages_held < kMostHugePages;
}

int64_t thread_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

// Asking for fresh pages in one call costs less than faulting them in one by one.
void populate(char* from, char* to) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE; a kernel before 5.14 declines it
  if (to > from) madvise(from, static_cast<size_t>(to - from), kPopulateWrite);
}

void populate_huge_page(char* page) {
  const int64_t start = thread_nanoseconds();
  madvise(page, kHugePage, MADV_HUGEPAGE);
  populate(page, page + kHugePage);
  if (thread_nanoseconds() - start > kSlowNanoseconds) huge_pages_are_slow = true;
}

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
  size_t huge_pages = 0;
  Small* next_spare = nullptr;

  static Small* of(void* block) { return static_cast<Small*>(block) - 1; }
  char* block() { return reinterpret_cast<char*>(this + 1); }

  void unmap() {
    huge_pages_held -= huge_pages;
    munmap(this, kLarge);
  }

  void zero(size_t from, size_t to) {
    if (from < resident) std::memset(block() + from, 0, std::min(to, resident) - from);
    if (to <= resident) return;
    char* const range = reinterpret_cast<char*>(this);
    size_t done = resident + kPage;
    for (size_t page = (done + kHugePage - 1) / kHugePage * kHugePage;
         page + kPage < to && wants_huge_pages(); done = page += kHugePage) {
      populate(range + done, range + page);
      populate_huge_page(range + page);
      ++huge_pages, ++huge_pages_held;
    }
    populate(range + done, range + to + kPage);
    resident = std::max(to, done - kPage);
  }
};

std::mutex spare_mutex;
Small* spares = nullptr;
size_t spare_bytes = 0;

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
  if (!small) {
    char* const range = map_range(kLarge, MADV_NOHUGEPAGE);
    const bool huge = bytes >= kHugePage && wants_huge_pages();
    if (huge) populate_huge_page(range);
    huge_pages_held += huge;
    small = new (range) Small{huge ? kHugePage - Small::kPage : 0, huge};
  }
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
  small->unmap();
}

void map_before_writing(void* from, size_t bytes, size_t room) {
  char* const start = static_cast<char*>(from);
  for (size_t at = -reinterpret_cast<uintptr_t>(from) % kHugePage;
       at < bytes && at + kHugePage <= room; at += kHugePage) {
    if (!huge_pages_are_slow) {
      populate_huge_page(start + at);
    } else {
      madvise(start + at, (room - at) / kHugePage * kHugePage, MADV_NOHUGEPAGE);
      populate(start + at, start + at + kHugePage);
    }
  }
}

void limit_spare_mappings(size_t bytes) {
  const std::lock_guard lock(spare_mutex);
  spare_limit = bytes;
  while (spare_bytes > spare_limit) take_spare(&spares)->unmap();
}

}  // namespace lexcount
#endif
