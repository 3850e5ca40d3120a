// Delimited tables: where their rows end, so that runs of rows can be read side by side, and the
// cells of such a run. Only a quote that opens a cell is special.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "sources/columns.hpp"

namespace lexcount {

struct CsvDialect {
  char delimiter = ',';
  bool quoted = true;    // or else quotes are ordinary text
  bool spaced = false;   // spaces that open a cell are no part of it
  bool escaped = false;  // a quote in a cell is written \" rather than "", as R's write.table does
};

// Offsets in the text; npos where there is none. A quoted cell is given by its opening quote.
struct CsvScan {
  static constexpr size_t npos = std::string_view::npos;
  size_t first_end = npos;  // of the first whole row
  size_t whole = 0;         // the end of the last whole row
  size_t quoted = npos;     // the first quoted cell
  size_t misquoted = npos;  // the first cell that goes on after its closing quote
  size_t unclosed = npos;   // the cell whose quote is open at the end
  size_t spanning = npos, spanning_end = npos;  // the first cell that holds a line end
  bool operator==(const CsvScan&) const = default;
};

// `text` begins a row.
CsvScan scan_csv(std::string_view text, CsvDialect dialect);

// The cells numbered `wanted`, of which there is at least one, in whole rows that should each have
// `width` cells. Rows of another width are bad, with their width as the problem; blank ones are no
// rows. `out` takes the first column's data, and has kRowSlack more bytes than `text`.
ParsedRows read_csv_rows(std::string_view text, CsvDialect dialect, size_t width,
                         std::span<const size_t> wanted, char* out);

}  // namespace lexcount
