// Line ends: LF, CRLF or CR.
#pragma once

#include <cstddef>
#include <string_view>

namespace lexcount {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Copies `text` with CRLF and CR as LF, and returns the new size. `out` may be `text` or before it.
size_t translate_newlines(std::string_view text, char* out);

// The first place at or after `from` that follows a line end, or npos.
size_t find_line_start(std::string_view text, size_t from);

// The size up to the last line end. A final CR does not count, as an LF may follow.
size_t whole_lines_size(std::string_view text);

size_t count_line_ends(std::string_view text);

// The first place at or after `from` that may be part of a Project Gutenberg marker, or npos.
size_t find_gutenberg_hint(std::string_view text, size_t from);

}  // namespace lexcount
