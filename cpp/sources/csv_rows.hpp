// Where the rows of a delimited table end, so that runs of them can be parsed side by side.
#pragma once

#include <cstddef>
#include <string_view>

namespace lexcount {

// Offsets in the text; npos where there is none.
struct CsvScan {
  size_t whole = 0;                           // the end of the last whole row
  size_t misquoted = std::string_view::npos;  // the first cell that goes on after its closing quote
  size_t unclosed = std::string_view::npos;   // the cell whose quote is open at the end
};

// `text` begins a row. Only a quote that opens a cell is special.
CsvScan scan_csv(std::string_view text, char delimiter);

}  // namespace lexcount
