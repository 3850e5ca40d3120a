// Reads and writes at offsets of an open file, from any thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lexcount {

// Both throw std::system_error, as for a full disk.
void write_at(int descriptor, uint64_t offset, const void* data, size_t size);
void read_at(int descriptor, uint64_t offset, void* data, size_t size);

// Frees the room that bytes take, where the file system can. They must not be read again.
void discard_at(int descriptor, uint64_t offset, uint64_t size);

}  // namespace lexcount
