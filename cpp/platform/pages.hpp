// Zeroed memory straight from the operating system, aligned to a cache line.
#pragma once

#include <cstddef>

namespace lexcount {

// How large to make a block of `bytes` that must come to hold `needed`.
size_t grown_size(size_t bytes, size_t needed);

// Turns a block of `bytes`, which may be none, into one of `new_bytes` with the same first `used`.
// That size must come from grown_size.
void* grow_pages(void* pages, size_t bytes, size_t used, size_t new_bytes);
void release_pages(void* pages, size_t bytes) noexcept;

// Released memory is kept for reuse up to this amount, as malloc would keep it.
void limit_spare_pages(size_t bytes);

}  // namespace lexcount
