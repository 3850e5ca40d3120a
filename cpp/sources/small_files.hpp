// Many small text files in one call.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lexcount {

// Each file's size, device and inode in turn. The size is -1 for all but regular files, and the
// inode 0 where it is unknown. Each path ends in a NUL.
std::vector<int64_t> file_statuses(std::string_view paths);

// Lays files end to end in `out`, which holds the sum of `sizes`. One that is unreadable or has
// another size is filled with NULs. Each path ends in a NUL.
void read_small_files(std::string_view paths, std::span<const int64_t> sizes, std::span<char> out);

// What makes a file need more care than `screen_texts` gives. A NUL byte always does.
struct Suspicions {
  std::vector<std::string> signatures;  // first bytes that no plain text has
  std::vector<std::string> openings;    // first bytes, after white space, that a format may have
  bool gutenberg = false;
  bool invalid_utf8 = false;
};

struct Screened {
  std::vector<int64_t> offsets;   // where each text starts, and the last ends
  std::vector<int64_t> unusual;   // the files that need more care, whose texts are left empty
  std::vector<int64_t> doubtful;  // those with one of the openings, or a second line like JSON
};

// Turns files that lie end to end in `data` into texts, in place: unless `raw`, without a BOM and
// with LF line ends.
Screened screen_texts(std::span<char> data, std::span<const int64_t> sizes,
                      const Suspicions& suspicions, bool raw);

}  // namespace lexcount
