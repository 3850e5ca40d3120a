// Zeroed memory straight from the operating system.
#pragma once

#include <cstddef>

namespace lexcount {

// Large blocks ask for huge pages, which cut both page faults and TLB misses.
void* allocate_pages(size_t bytes);
// The memory that a block of this size takes once it is used.
size_t page_footprint(size_t bytes);
// A larger block with the same first `used` bytes. The old one is released.
void* grow_pages(void* pages, size_t bytes, size_t used, size_t new_bytes);
void release_pages(void* pages, size_t bytes) noexcept;

}  // namespace lexcount
