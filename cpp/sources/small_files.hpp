// Many small text files in one call.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lexcount {

// What makes a file need more care than `read_small_files` gives. A NUL byte always does.
struct Suspicions {
  std::vector<std::string> openings;
  bool gutenberg = false;
  bool invalid_utf8 = false;
};

// The size of each regular file, and -1 for anything else. Each path ends in a NUL.
std::vector<int64_t> file_sizes(std::string_view paths);

// Lays files end to end in `out`, which holds the sum of `sizes`, and returns where each starts and
// the last ends. Stops before a file that is suspect, unreadable or short. Each path ends in a NUL.
std::vector<int64_t> read_small_files(std::string_view paths, std::span<const int64_t> sizes,
                                      const Suspicions& suspicions, bool raw, std::span<char> out);

}  // namespace lexcount
