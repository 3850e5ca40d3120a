#include "sources/csv_rows.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "sources/lanes.hpp"
#include "sources/lines.hpp"

namespace lexcount {
namespace {

constexpr size_t npos = std::string_view::npos;

bool ends_cell(char byte, CsvDialect dialect) {
  return byte == dialect.delimiter || byte == '\n' || byte == '\r';
}

// The quote that closes a cell, or npos. `keep` is given what lies between, without the escapes.
template <class Keep>
size_t closing_quote(std::string_view text, size_t opening, CsvDialect dialect, Keep keep) {
  for (size_t from = opening + 1, search = from;;) {
    const size_t quote = text.find('"', search);
    if (quote == npos) return npos;
    if (dialect.escaped && text[quote - 1] == '\\') {
      keep(text.substr(from, quote - 1 - from));
      from = quote, search = quote + 1;
    } else if (quote + 1 < text.size() && text[quote + 1] == '"') {
      keep(text.substr(from, quote - from));
      from = quote + 1, search = quote + 2;
    } else {
      return keep(text.substr(from, quote - from)), quote;
    }
  }
}

// The first quote at or after `from` that opens a cell, or npos.
size_t opening_quote(std::string_view text, size_t from, CsvDialect dialect) {
  if (!dialect.quoted) return npos;
  for (size_t quote; (quote = text.find('"', from)) != npos; from = quote + 1) {
    size_t start = quote;
    while (dialect.spaced && start > 0 && text[start - 1] == ' ') --start;
    if (start == 0 || ends_cell(text[start - 1], dialect)) return quote;
  }
  return npos;
}

class Reader {
 public:
  Reader(std::string_view text, CsvDialect dialect, size_t width, std::span<const size_t> wanted,
         char* out)
      : text_(text), dialect_(dialect), width_(width), columns_of_(width), out_(out) {
    rows_.columns.resize(wanted.size());
    rows_.reserve_for(text);
    for (size_t column = 0; column < wanted.size(); ++column) {
      columns_of_.at(wanted[column]).push_back(column);
      rows_.columns[column].seen = true;
    }
  }

  ParsedRows read() {
    while (at_ < text_.size()) {
      if (text_[at_] == '\n' || text_[at_] == '\r') {
        ++at_;
      } else {
        read_row();
      }
    }
    return std::move(rows_);
  }

 private:
  void read_row() {
    const size_t start = at_;
    size_t cells = 0;
    bool has_content = false;
    do {
      const std::string_view cell = read_cell(cells < width_ && !columns_of_[cells].empty());
      if (cells < width_) keep(cell, columns_of_[cells]);
      ++cells;
      has_content |= !cell.empty();
    } while (at_ < text_.size() && text_[at_] == dialect_.delimiter && ++at_);
    // Spreadsheets save a blank line as a row of empty cells.
    if (!has_content && (width_ > 1 || cells > 1)) return rows_.forget_row();
    if (cells == width_) return rows_.end_row(start);
    const std::string blanks{' ', '\t', dialect_.delimiter};
    if (text_.substr(start, at_ - start).find_first_not_of(blanks) == npos)
      return rows_.forget_row();
    rows_.end_bad_row(start, std::to_string(cells));
  }

  // Every wanted cell is copied to the free end of the output; only the first column's stay there.
  char* free_end() const { return out_ + rows_.columns[0].offsets.back(); }

  // Of a cell that is not wanted, only whether the result is empty has any meaning.
  std::string_view read_cell(bool wanted) {
    std::string_view cell;
    char *const start = free_end(), *stop = start;
    const auto append = [&](std::string_view part) {
      if (part.empty()) return;
      if (wanted) stop = std::copy_n(part.data(), part.size(), stop);
      cell = wanted ? std::string_view(start, stop) : part;
    };
    while (dialect_.spaced && at_ < text_.size() && text_[at_] == ' ') ++at_;
    const bool quoted = dialect_.quoted && at_ < text_.size() && text_[at_] == '"';
    if (quoted) at_ = std::min(closing_quote(text_, at_, dialect_, append), text_.size() - 1) + 1;
    const char* from = text_.data() + at_;
    const char* end = find_first(from, text_.data() + text_.size(), [&](Lanes lanes) {
      return lanes.equals(dialect_.delimiter) | lanes.equals('\n') | lanes.equals('\r');
    });
    rows_.repaired += quoted && end > from;
    append({from, end});
    at_ = end - text_.data();
    return cell;
  }

  void keep(std::string_view cell, const std::vector<size_t>& columns) {
    for (const size_t index : columns) {
      ColumnBuilder& column = rows_.columns[index];
      if (index > 0) {
        column.add(cell);
      } else {
        column.offsets.push_back(column.offsets.back() + cell.size());
      }
    }
  }

  const std::string_view text_;
  const CsvDialect dialect_;
  const size_t width_;
  std::vector<std::vector<size_t>> columns_of_;  // each cell of a row
  char* const out_;
  ParsedRows rows_;
  size_t at_ = 0;
};

}  // namespace

CsvScan scan_csv(std::string_view text, CsvDialect dialect) {
  CsvScan scan;
  for (size_t outside = 0;;) {
    const size_t opening = opening_quote(text, outside, dialect);
    // The quote is included to show that a CR before it is no part of a CRLF.
    const std::string_view plain =
        text.substr(outside, opening == npos ? npos : opening + 1 - outside);
    if (const size_t lines = whole_lines_size(plain)) {
      scan.whole = outside + lines;
      if (scan.first_end == npos) scan.first_end = outside + find_line_start(plain, 0);
    }
    if (opening == npos) return scan;
    scan.quoted = std::min(scan.quoted, opening);
    const size_t closing = closing_quote(text, opening, dialect, [](std::string_view) {});
    const size_t end = std::min(closing, text.size());
    if (scan.spanning == npos && find_line_start(text.substr(opening, end - opening), 0) != npos) {
      scan.spanning = opening, scan.spanning_end = end;
    }
    if (closing == npos) return scan.unclosed = opening, scan;
    outside = closing + 1;
    if (outside < text.size() && !ends_cell(text[outside], dialect)) {
      scan.misquoted = std::min(scan.misquoted, opening);
    }
  }
}

ParsedRows read_csv_rows(std::string_view text, CsvDialect dialect, size_t width,
                         std::span<const size_t> wanted, char* out) {
  return Reader(text, dialect, width, wanted, out).read();
}

}  // namespace lexcount
