// Zeroed memory straight from the operating system.
#pragma once

#include <cstddef>

namespace lexcount {

// Large blocks ask for huge pages, which cut both page faults and TLB misses.
void* allocate_pages(size_t bytes);
void release_pages(void* pages, size_t bytes) noexcept;

}  // namespace lexcount
