#include "sources/csv_rows.hpp"

#include <algorithm>

#include "sources/lines.hpp"

namespace lexcount {

CsvScan scan_csv(std::string_view text, char delimiter) {
  const auto ends_cell = [&](char byte) {
    return byte == delimiter || byte == '\n' || byte == '\r';
  };
  CsvScan scan;
  for (size_t outside = 0;;) {
    size_t opening = text.find('"', outside);
    while (opening != text.npos && opening > 0 && !ends_cell(text[opening - 1])) {
      opening = text.find('"', opening + 1);
    }
    // The quote is included to show that a CR before it is no part of a CRLF.
    const size_t length = opening == text.npos ? opening : opening + 1 - outside;
    if (const size_t lines = whole_lines_size(text.substr(outside, length))) {
      scan.whole = outside + lines;
    }
    if (opening == text.npos) return scan;
    outside = opening;
    do {
      outside = text.find('"', outside + 1);
      if (outside == text.npos) return scan.unclosed = opening, scan;
    } while (++outside < text.size() && text[outside] == '"');
    if (outside < text.size() && !ends_cell(text[outside])) {
      scan.misquoted = std::min(scan.misquoted, opening);
    }
  }
}

}  // namespace lexcount
