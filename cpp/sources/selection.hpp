// From columns to documents: the one place where rows of any format are filtered and grouped.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sources/columns.hpp"
#include "sources/condition.hpp"

namespace lexcount {

struct Selection {
  size_t n_rows = 0;
  size_t n_fields = 0;          // the first columns are counted, and the others are keys
  std::vector<Column> columns;  // `check` must pass
  std::deque<Condition> conditions;
  std::vector<size_t> where, by;  // the column of each condition, and those that name the group
  std::optional<size_t> id;
  std::span<const int64_t> excluded;  // rows to pass over, in order

  // Throws unless all offsets lie within what they point into.
  void check() const;
};

struct BadRow {
  size_t row, column;
  Flaw flaw;
  std::string value;
  size_t condition = 0;  // with Flaw::kIncomparable
};

// A row gives one document, or one for each group among the elements of a list.
struct Selected {
  // Where the strings begin in the first column's data; none if they were copied to `out`.
  std::optional<size_t> in_place;
  std::vector<int64_t> offsets{0};    // of strings
  std::vector<int64_t> documents{0};  // of documents among the strings
  std::vector<int64_t> rows, groups;  // of each document
  std::vector<std::string> labels;    // the values of `by` for the first group, the second, ...
  ColumnBuilder ids;
  int64_t without_text = 0, left_out = 0, bad_rows = 0;
  std::optional<BadRow> first_bad;
};

// `out` has room for the data of all counted fields.
Selected select_rows(const Selection& selection, char* out);

}  // namespace lexcount
