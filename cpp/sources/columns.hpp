// Rows as columns of strings: what each format of rows is turned into, and `select_rows` takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lexcount {

// The buffer for a reader's first column needs this many bytes more than the reader's input.
inline constexpr size_t kRowSlack = 32;

// What makes a value unfit. It matters only in a row that is kept.
enum class Flaw : uint8_t {
  kNone,
  kNumber,
  kTruth,
  kObject,
  kSurrogate,
  kSeveral,       // values, where a group needs one
  kIncomparable,  // a number against text
};

// The values that one path leads to, in consecutive rows. A null is no value.
struct Column {
  std::string_view data;
  std::span<const int64_t> offsets;  // value i is data[offsets[i]:offsets[i + 1]]
  std::span<const int64_t> rows;     // row j has values rows[j]:rows[j + 1]; if empty, value j
  std::span<const uint8_t> flaws;    // by value; those past its end have none
  // A key, which is a column that filters or groups, may lie in the same list as a counted field,
  // as messages.role does with messages.content. Then scopes[field] has two numbers for each string
  // of that field: the range of the key's values in the same element of the list. Strings past its
  // end, and those with a range of -1, share no list with the key.
  std::vector<std::span<const int64_t>> scopes;

  int64_t first(size_t row) const { return rows.empty() ? row : rows[row]; }
  std::string_view operator[](size_t i) const {
    return {data.data() + offsets[i], data.data() + offsets[i + 1]};
  }
  Flaw flaw(size_t i) const { return i < flaws.size() ? Flaw{flaws[i]} : Flaw::kNone; }
};

// A column as a reader fills it.
struct ColumnBuilder {
  std::string data;  // unused by a reader's first column, which lies in the caller's buffer
  std::vector<int64_t> offsets{0}, rows{0};
  std::vector<uint8_t> flaws;
  std::vector<std::vector<int64_t>> scopes;
  bool one_a_row = true;  // then `rows` is 0, 1, 2, ...
  bool seen = false;      // some row has the field, if only as a null

  size_t size() const { return offsets.size() - 1; }
  void add(std::string_view value) { offsets.push_back(data.append(value).size()); }
  void mark_last(Flaw flaw) { flaws.resize(size()), flaws.back() = static_cast<uint8_t>(flaw); }
};

// What a reader found in one part of a file.
struct ParsedRows {
  std::vector<ColumnBuilder> columns;
  std::vector<int64_t> starts;  // of each row in the text
  std::vector<int64_t> bad;     // rows that could not be parsed; they have no values
  std::string problem;          // what is wrong with the first of those
  int64_t repaired = 0;         // lone surrogates in JSON, stray quotes in CSV

  // Room for rows of a usual length, which spares most of the copying as the columns grow.
  void reserve_for(std::string_view text) {
    const size_t rows = std::min<size_t>(text.size() / 64, 1 << 14);
    starts.reserve(rows);
    for (ColumnBuilder& column : columns) column.offsets.reserve(rows), column.rows.reserve(rows);
  }

  void end_row(size_t start) {
    starts.push_back(start);
    for (ColumnBuilder& column : columns) {
      column.rows.push_back(column.size());
      column.one_a_row &= column.size() == starts.size();
    }
  }

  // Takes back all but the first `size` values of a column.
  void truncate(size_t index, size_t size) {
    ColumnBuilder& column = columns[index];
    if (size >= column.size()) return;
    column.offsets.resize(size + 1);
    if (index > 0) column.data.resize(column.offsets.back());
    if (column.flaws.size() > size) column.flaws.resize(size);
    for (ColumnBuilder& key : columns) {
      if (index < key.scopes.size() && key.scopes[index].size() > 2 * size) {
        key.scopes[index].resize(2 * size);
      }
    }
  }

  void forget_row() {
    for (size_t i = 0; i < columns.size(); ++i) truncate(i, columns[i].rows.back());
  }

  void end_bad_row(size_t start, std::string why) {
    if (bad.empty()) problem = std::move(why);
    bad.push_back(starts.size());
    forget_row();
    end_row(start);
  }
};

}  // namespace lexcount
