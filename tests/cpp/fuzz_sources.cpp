// libFuzzer target for the scanners of cpp/sources. Each is checked against a plain twin, or
// against itself on the same text cut in two. tests/sources/test_fuzz.py builds and runs it.
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "sources/csv_rows.hpp"
#include "sources/json_rows.hpp"
#include "sources/lines.hpp"
#include "sources/validation.hpp"

namespace {

using namespace lexcount;
constexpr size_t npos = std::string_view::npos;

void require(bool holds) {
  if (!holds) std::abort();
}

struct Extracted {
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> labels;
  int64_t passed_over = 0;
  bool failed = false;
  bool operator==(const Extracted&) const = default;
};

// Both buffers are of the least size allowed, so that the sanitizer sees any overrun.
JsonRows extract(std::string_view part, JsonLayout layout, bool last, const JsonQuery& query,
                 Extracted& into) {
  const std::vector<char> in(part.begin(), part.end());
  std::vector<char> out(part.size() + kJsonSlack);
  JsonRows rows = read_json_rows({in.data(), in.size()}, layout, last, query, out.data());
  require(rows.consumed <= part.size() && rows.documents.back() + 1 == std::ssize(rows.offsets));
  for (size_t row = 0; row + 1 < rows.documents.size(); ++row) {
    auto& strings = into.rows.emplace_back();
    for (int64_t i = rows.documents[row]; i < rows.documents[row + 1]; ++i) {
      strings.emplace_back(out.data() + rows.offsets[i], out.data() + rows.offsets[i + 1]);
    }
    into.labels.push_back(rows.labels.at(rows.groups.at(row)));
  }
  into.passed_over += rows.without_text + rows.bad_rows;
  into.failed = !rows.problem.empty();
  return rows;
}

void check_json(std::string_view text, size_t cut, JsonLayout layout, const JsonQuery& query) {
  Extracted whole, parts;
  extract(text, layout, true, query, whole);
  const bool lines = layout == JsonLayout::kLines;
  if (lines) cut = std::min(find_line_start(text, cut), text.size());
  const JsonRows first = extract(text.substr(0, cut), layout, lines, query, parts);
  if (!parts.failed) extract(text.substr(first.consumed), first.layout, true, query, parts);
  require(whole == parts);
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

void check_csv(std::string_view text) {
  enum { kCellStart, kPlain, kQuoted, kAfterQuote } state = kCellStart;
  CsvScan expected;
  size_t opening = npos;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool quote = text[i] == '"', line_end = text[i] == '\n' || text[i] == '\r';
    if (state == kQuoted) {
      state = quote ? kAfterQuote : kQuoted;
    } else if (quote && state != kPlain) {
      if (state == kCellStart) opening = i;
      state = kQuoted;
    } else if (line_end || text[i] == ',') {
      if (line_end && text.substr(i) != "\r") expected.whole = i + 1;
      state = kCellStart;
    } else {
      if (state == kAfterQuote) expected.misquoted = std::min(expected.misquoted, opening);
      state = kPlain;
    }
  }
  const CsvScan scan = scan_csv(text, ',');
  require(scan.whole == expected.whole && scan.misquoted == expected.misquoted);
  require(scan.unclosed == (state == kQuoted ? opening : npos));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const size_t cut = text.size() * data[0] / 255;
  for (const JsonLayout layout : {JsonLayout::kLines, JsonLayout::kBeforeArray}) {
    check_json(text, cut, layout, {"a", "g", false});
    check_json(text, cut, layout, {"a.b", "a.g", true});
  }
  check_lines(text, cut);
  check_hints(text, cut);
  check_csv(text);
  require(std::min(find_invalid_utf8(text), text.size()) == valid_prefix({data + 1, size - 1}));
  return 0;
}
