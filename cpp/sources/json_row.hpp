// The walk through one JSON value, which keeps what two dotted paths lead to.
#pragma once

#include <string>
#include <utility>

#include "sources/json_rows.hpp"
#include "sources/json_scanner.hpp"

namespace lexcount {

class JsonRow {
 public:
  // What a row has given so far. A repeated key undoes its earlier value, as in Python.
  struct Yield {
    size_t strings = 0;
    int64_t surrogates = 0;
    const char* misfit = nullptr;  // the field holds something other than text
  };

  JsonRow(JsonScanner& scanner, const JsonQuery& query, JsonRows& rows, char* out)
      : scanner_(scanner), query_(query), rows_(rows), out_(out) {}

  Yield yield;
  std::string label;
  const char* label_misfit = nullptr;

  // Appends the row's strings to `rows.offsets`. False if its syntax is wrong.
  bool read() {
    yield = {};
    label.clear();
    label_misfit = nullptr;
    if (scanner_.peek() == '"') return rows_.saw_field = true, string(kHere, kNowhere);
    return value(0, query_.group.empty() ? kNowhere : 0, 0);
  }

  void undo(Yield earlier) {
    rows_.offsets.resize(rows_.offsets.size() - (yield.strings - earlier.strings));
    yield = earlier;
  }

 private:
  // A place on a path is how many of its bytes the keys above have matched, or one of these.
  static constexpr int kNowhere = -1, kHere = -2;

  // Keys may hold dots themselves.
  static int follow(std::string_view path, int place, std::string_view key) {
    if (place < 0 || !path.substr(place).starts_with(key)) return kNowhere;
    const size_t next = place + key.size();
    return next == path.size() ? kHere : path[next] == '.' ? static_cast<int>(next + 1) : kNowhere;
  }

  // Every string is unescaped into the free end of the output; only the field's stay there.
  char* free_end() const { return out_ + rows_.offsets.back(); }

  bool string(int field, int group) {
    char *const start = free_end(), *stop = start;
    int64_t surrogates = 0;
    if (!scanner_.read_string(stop, surrogates)) return false;
    if (group == kHere) label.assign(start, stop);
    if (field == kHere) rows_.offsets.push_back(stop - out_), ++yield.strings;
    if (field == kHere || group == kHere) yield.surrogates += surrogates;
    return true;
  }

  bool scalar(int field, int group) {
    const char* start = scanner_.at;
    if (scanner_.accept_word("null") || scanner_.accept_word("NaN")) return true;
    const bool truth = scanner_.accept_word("true") || scanner_.accept_word("false");
    if (!truth && !scanner_.accept_number()) return scanner_.fail("a value is missing or misspelt");
    if (field == kHere) yield.misfit = truth ? "true or false" : "a number";
    if (group == kHere) label.assign(start, scanner_.at);
    return true;
  }

  bool array(int field, int group, int depth) {
    if (group == kHere) label_misfit = "a list";
    if (scanner_.accept(']')) return true;
    do {
      if (!value(field, kNowhere, depth)) return false;
    } while (scanner_.accept(','));
    return scanner_.accept(']') || scanner_.fail("',' or ']' is missing");
  }

  bool object(int field, int group, int depth) {
    if (field == kHere) yield.misfit = "an object";
    if (group == kHere) label_misfit = "an object";
    if (scanner_.accept('}')) return true;
    const Yield before = yield;
    int taken = kNowhere;
    do {
      if (scanner_.peek() != '"') return scanner_.fail("a key in double quotes is missing");
      char *const start = free_end(), *stop = start;
      int64_t surrogates = 0;
      if (!scanner_.read_string(stop, surrogates)) return false;
      if (!scanner_.accept(':')) return scanner_.fail("':' is missing");
      const int inner_field = follow(query_.field, field, {start, stop});
      const int inner_group = follow(query_.group, group, {start, stop});
      if (inner_field != kNowhere && std::exchange(taken, inner_field) == inner_field) undo(before);
      if (inner_group == kHere) label.clear(), label_misfit = nullptr, rows_.saw_group = true;
      rows_.saw_field |= inner_field == kHere;
      if (!value(inner_field, inner_group, depth)) return false;
    } while (scanner_.accept(','));
    return scanner_.accept('}') || scanner_.fail("',' or '}' is missing");
  }

  bool value(int field, int group, int depth) {
    const char opening = scanner_.peek();
    if (opening == '"') return string(field, group);
    if (opening != '{' && opening != '[') return scalar(field, group);
    static_assert(kMaxJsonDepth == 256);
    if (depth == kMaxJsonDepth) return scanner_.fail("nesting is deeper than the limit of 256");
    ++scanner_.at;
    return opening == '{' ? object(field, group, depth + 1) : array(field, group, depth + 1);
  }

  JsonScanner& scanner_;
  const JsonQuery& query_;
  JsonRows& rows_;
  char* const out_;
};

}  // namespace lexcount
