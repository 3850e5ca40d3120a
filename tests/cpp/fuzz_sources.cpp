// libFuzzer target for the scanners of cpp/sources. Each is checked against a plain twin, or
// against itself on the same text cut in two. tests/sources/test_fuzz.py builds and runs it.
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sources/csv_rows.hpp"
#include "sources/json_rows.hpp"
#include "sources/lines.hpp"
#include "sources/selection.hpp"
#include "sources/validation.hpp"

namespace {

using namespace lexcount;
constexpr size_t npos = std::string_view::npos;

void require(bool holds) {
  if (!holds) std::abort();
}

using Cells = std::vector<std::string>;

struct Extracted {
  std::vector<Cells> documents, labels;
  int64_t passed_over = 0;
  bool failed = false;
  bool operator==(const Extracted&) const = default;
};

// `first` holds the first column's data.
std::vector<Column> columns_of(const ParsedRows& rows, const std::vector<char>& first) {
  std::vector<Column> columns;
  for (const ColumnBuilder& built : rows.columns) {
    const std::string_view data = columns.empty() ? std::string_view(first.data(), first.size())
                                                  : std::string_view(built.data);
    columns.push_back({data.substr(0, built.offsets.back()),
                       built.offsets,
                       built.rows,
                       built.flaws,
                       {built.scopes.begin(), built.scopes.end()}});
  }
  return columns;
}

// The last column filters, and the one before it groups.
void select(const ParsedRows& rows, const std::vector<char>& first, size_t n_fields,
            std::string_view relation, Extracted& into) {
  Selection selection;
  selection.n_rows = rows.starts.size(), selection.n_fields = n_fields;
  selection.columns = columns_of(rows, first), selection.excluded = rows.bad;
  selection.conditions.emplace_back(relation, "1.5", false);
  selection.where = {rows.columns.size() - 1}, selection.by = {rows.columns.size() - 2};
  selection.id = 0;
  selection.check();
  size_t size = 0;
  for (size_t field = 0; field < n_fields; ++field) size += selection.columns[field].data.size();
  std::vector<char> out(size);
  const Selected kept = select_rows(selection, out.data());
  const char* data = kept.in_place ? first.data() + *kept.in_place : out.data();
  for (size_t document = 0; document < kept.rows.size(); ++document) {
    Cells& strings = into.documents.emplace_back();
    for (int64_t i = kept.documents[document]; i < kept.documents[document + 1]; ++i) {
      strings.emplace_back(data + kept.offsets.at(i), data + kept.offsets.at(i + 1));
    }
    into.labels.push_back({kept.labels.at(kept.groups.at(document))});
  }
  into.passed_over += kept.without_text + kept.left_out + kept.bad_rows + std::ssize(rows.bad);
}

// All buffers are of the least size allowed, so that the sanitizer sees any overrun.
JsonRows extract(std::string_view part, JsonLayout layout, bool last, const JsonQuery& query,
                 Extracted& into) {
  const std::vector<char> in(part.begin(), part.end());
  std::vector<char> out(part.size() + kRowSlack);
  JsonRows rows = read_json_rows({in.data(), in.size()}, layout, last, query, out.data());
  require(rows.consumed <= part.size() && rows.starts.size() <= query.max_rows);
  select(rows, out, query.n_fields, query.lenient ? "!=" : "<=", into);
  into.failed = rows.stopped;
  return rows;
}

void check_json(std::string_view text, size_t cut, JsonLayout layout, const JsonQuery& query) {
  Extracted whole, parts;
  extract(text, layout, true, query, whole);
  const bool lines = layout == JsonLayout::kLines;
  if (lines) cut = std::min(find_line_start(text, cut), text.size());
  JsonQuery few = query;
  if (!lines && cut % 2) few.max_rows = 1;
  const JsonRows first = extract(text.substr(0, cut), layout, lines, few, parts);
  if (!parts.failed) extract(text.substr(first.consumed), first.layout, true, query, parts);
  require(whole == parts);
}

// It ends in the same place however the text is divided, and where the parser ends a sound array.
void check_skipper(std::string_view text, size_t cut) {
  JsonSkipper whole, parts;
  const size_t end = whole.skip(text);
  size_t found = parts.skip(text.substr(0, cut));
  if (found == npos && (found = parts.skip(text.substr(cut))) != npos) found += cut;
  require(found == end && whole.commas() == parts.commas());
  std::vector<char> out(text.size() + kRowSlack);
  const JsonRows rows = read_json_rows(text, JsonLayout::kBeforeArray, true, {{"a"}}, out.data());
  if (rows.stopped || rows.layout != JsonLayout::kClosed || whole.too_deep()) return;
  require(end == text.find_last_not_of(" \t\r\n") + 1);
  require(rows.starts.empty() || whole.commas() + 1 == std::ssize(rows.starts));
}

// Short numbers are exact enough as floats to be ordered by them.
void check_numbers(std::string_view a, std::string_view b) {
  const std::optional<Decimal> x = Decimal::parse(a), y = Decimal::parse(b);
  if (!x || !y) return;
  const int order = x->compare(*y);
  require((order < 0) == (y->compare(*x) > 0));
  if (a.size() > 12 || b.size() > 12 || std::abs(x->exponent) > 99 || std::abs(y->exponent) > 99) {
    return;
  }
  const double p = std::atof(std::string(a).c_str()), q = std::atof(std::string(b).c_str());
  require((order < 0) == (p < q) && (order == 0) == (p == q));
}

void check_lines(std::string_view text, size_t from) {
  std::string expected;
  size_t start = npos;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    expected += text[i] == '\r' ? '\n' : text[i];
    if (expected.back() == '\n' && i + 1 >= from) start = std::min(start, i + 1);
  }
  std::vector<char> copy(text.begin(), text.end());
  const size_t size = translate_newlines({copy.data(), copy.size()}, copy.data());
  require(std::string_view(copy.data(), size) == expected);
  require(count_line_ends(text) == size_t(std::ranges::count(expected, '\n')));
  require(find_line_start(text, from) == start);
}

void check_hints(std::string_view text, size_t from) {
  const size_t hint = find_gutenberg_hint(text, from);
  require(hint == npos || (hint >= from && hint < text.size()));
  for (const char* marker :
       {"*** START OF ", "***START OF ", "*** End of th", "GutenberG", "*END*THE SMALL PRINT"}) {
    require(hint <= text.find(marker, from));
  }
}

void check_csv(std::string_view text, CsvDialect dialect) {
  enum { kCellStart, kPlain, kQuoted, kAfterQuote } state = kCellStart;
  CsvScan expected;
  size_t opening = npos;
  std::vector<Cells> table{{""}};
  for (size_t i = 0; i < text.size(); ++i) {
    const bool quote = text[i] == '"' && dialect.quoted;
    const bool line_end = text[i] == '\n' || text[i] == '\r';
    std::string& cell = table.back().back();
    if (state == kQuoted) {
      if (line_end && expected.spanning == npos) expected.spanning = opening;
      if (dialect.escaped && text.substr(i, 2) == "\\\"") {
        cell += text[++i];
      } else if (quote) {
        state = kAfterQuote;
      } else {
        cell += text[i];
      }
    } else if (quote && state != kPlain) {
      if (state == kAfterQuote) cell += '"';
      if (state == kCellStart) opening = i, expected.quoted = std::min(expected.quoted, i);
      state = kQuoted;
    } else if (line_end || text[i] == ',') {
      if (line_end && text.substr(i) != "\r") expected.whole = i + 1;
      if (expected.first_end == npos && expected.whole && text.substr(i, 2) != "\r\n") {
        expected.first_end = expected.whole;
      }
      line_end ? void(table.push_back({""})) : void(table.back().emplace_back());
      state = kCellStart;
    } else if (!(dialect.spaced && state == kCellStart && text[i] == ' ')) {
      if (state == kAfterQuote) expected.misquoted = std::min(expected.misquoted, opening);
      cell += text[i], state = kPlain;
    }
  }
  if (state == kQuoted) expected.unclosed = opening;
  const CsvScan scan = scan_csv(text, dialect);
  expected.spanning_end = scan.spanning_end;
  require(scan == expected && (scan.spanning == npos || scan.spanning_end <= text.size()));

  std::vector<char> out(text.size() + kRowSlack);
  const size_t wanted[] = {1, 0, 1};
  const ParsedRows rows = read_csv_rows(text, dialect, 2, wanted, out.data());
  Extracted selected;
  select(rows, out, 2, "!=", selected);
  if (state == kQuoted) return;
  std::erase_if(table, [](const Cells& row) { return row.size() != 2 || row == Cells(2); });
  std::vector<Cells> found;
  const std::vector<Column> columns = columns_of(rows, out);
  for (size_t i = 0; i < rows.columns[0].size(); ++i) {
    found.push_back({std::string(columns[1][i]), std::string(columns[0][i])});
  }
  require(found == table);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const size_t cut = text.size() * data[0] / 255;
  using enum JsonLayout;
  for (const JsonLayout layout : {kLines, kBeforeArray, kBeforeObject}) {
    check_json(text, cut, layout, {{"a", "g", "a"}, 1, true, false});
    check_json(text, cut, layout, {{"a.b", "g", "a.g", "a.b.n"}, 2, true, true});
    check_json(text, cut, layout, {{"", "g", ""}, 1, false, true});
  }
  check_skipper(text, cut);
  check_numbers(text.substr(0, cut), text.substr(cut));
  check_lines(text, cut);
  check_hints(text, cut);
  check_csv(text, {',', data[0] % 8 != 7, bool(data[0] & 1), bool(data[0] & 2)});
  require(std::min(find_invalid_utf8(text), text.size()) == valid_prefix({data + 1, size - 1}));
  return 0;
}
