// Linux's part of pages.hpp: blocks that grow in place, in ranges of addresses of their own.
#pragma once

#include <cstddef>

namespace lexcount {

// The sanitizers see overruns only in memory from operator new.
#if defined(__linux__) && !defined(LEXCOUNT_SANITIZE)
#define LEXCOUNT_MAPS_PAGES
constexpr bool kMapsPages = true;
#else
constexpr bool kMapsPages = false;
#endif

constexpr size_t kMappingStep = size_t{64} << 10;  // all sizes here are multiples of it

// Zero from `zero_from` on.
void* new_mapping(size_t bytes, size_t zero_from);
// Null if the block is better copied to a new mapping.
void* extend_mapping(void* block, size_t bytes, size_t new_bytes);
void release_mapping(void* block, size_t bytes) noexcept;
// Maps fresh memory of any origin, which is about to be written in order, in the cheaper kind of
// page. It may go past `bytes`, but not past `room`.
void map_before_writing(void* from, size_t bytes, size_t room);

void limit_spare_mappings(size_t bytes);

}  // namespace lexcount
