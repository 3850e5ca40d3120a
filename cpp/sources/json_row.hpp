// The walk through one JSON value, which keeps what some dotted paths lead to.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "sources/json_rows.hpp"
#include "sources/json_scanner.hpp"

namespace lexcount {

class JsonRow {
 public:
  JsonRow(JsonScanner& scanner, const JsonQuery& query, JsonRows& rows, char* out)
      : scanner_(scanner), query_(query), rows_(rows), columns_(rows.columns), out_(out) {
    columns_.resize(query.paths.size());
    nodes_.emplace_back();
    for (size_t column = 0; column < columns_.size(); ++column) add_path(column);
    for (size_t field = 0; field < query.n_fields; ++field) add_part_text(field);
    bare_string_.columns = {0};
  }

  // Appends the row's values to the columns. False if its syntax is wrong.
  bool read() {
    surrogates = parts_without_text = 0;
    Node* root = &nodes_[0];
    if (scanner_.peek() == '"' && query_.bare_strings) root = &bare_string_;
    return value(root, 0, false);
  }

  // Reads a member's name and the colon. The name lasts until the next string is read.
  bool name(std::string_view& read) {
    if (scanner_.peek() != '"') return scanner_.fail("a key in double quotes is missing");
    int64_t ignored = 0;
    return unescape(read, ignored) && (scanner_.accept(':') || scanner_.fail("':' is missing"));
  }

  int64_t surrogates = 0, parts_without_text = 0;  // in the last row

 private:
  // A place that some path leads to or through. Values that no path enters have none.
  struct Node {
    // Names may hold dots themselves, so every place further down is listed, by its way from here.
    std::vector<std::pair<std::string_view, Node*>> next;
    std::vector<size_t> columns;  // whose paths end here
    std::vector<size_t> below;    // whose paths end here or further down, in order
    // The sizes of those columns when the walk last came to this member, and to an element here.
    std::vector<size_t> at_member, at_element;
    uint64_t object = 0;  // the serial number of the object in which it last came to this member

    Node* follow(std::string_view name) const {
      for (const auto& [way, node] : next) {
        // Names are short, and a loop is quicker than a call of memcmp.
        if (std::ranges::equal(way, name, [](char a, char b) { return a == b; })) return node;
      }
      return nullptr;
    }
  };

  static void add_column(Node& node, size_t column) {
    node.below.insert(std::ranges::upper_bound(node.below, column), column);
    node.at_member.push_back(0), node.at_element.push_back(0);
  }

  void add_path(size_t column) {
    const std::string_view path = query_.paths[column];
    std::vector<std::pair<size_t, Node*>> above{{0, &nodes_[0]}};  // with where the way on begins
    add_column(nodes_[0], column);
    while (!path.empty() && above.back().first <= path.size()) {
      const auto [start, parent] = above.back();
      const size_t end = std::min(path.find('.', start), path.size());
      Node* node = parent->follow(path.substr(start, end - start));
      if (!node) {
        node = &nodes_.emplace_back();
        for (const auto& [from, upper] : above) {
          upper->next.emplace_back(path.substr(from, end - from), node);
        }
      }
      add_column(*node, column);
      above.emplace_back(end + 1, node);
    }
    above.back().second->columns.push_back(column);
    ends_.push_back(above.back().second);
  }

  // The content of a message may be a list of parts, such as {"type": "text", "text": "red fox"}.
  void add_part_text(size_t field) {
    Node* node = ends_[field]->follow("text");
    if (!node) ends_[field]->next.emplace_back("text", node = &nodes_.emplace_back());
    node->columns.push_back(field);
    add_column(*node, field);
  }

  bool is_field(size_t column) const { return column < query_.n_fields; }

  // Every string is unescaped into the free end of the output; only the first column's stay there.
  char* free_end() const { return out_ + columns_[0].offsets.back(); }

  bool unescape(std::string_view& read, int64_t& lone) {
    char *const start = free_end(), *stop = start;
    if (!scanner_.read_string(stop, lone)) return false;
    return read = {start, stop}, true;
  }

  void add(size_t index, std::string_view value, Flaw flaw) {
    ColumnBuilder& column = columns_[index];
    if (index > 0) {
      column.add(value);
    } else {
      if (value.data() != free_end()) std::ranges::copy(value, free_end());
      column.offsets.push_back(column.offsets.back() + value.size());
    }
    column.seen = true;
    if (flaw != Flaw::kNone) column.mark_last(flaw);
  }

  void mark_seen(const Node* node) {
    if (!node) return;
    for (const size_t column : node->columns) columns_[column].seen = true;
  }

  bool string(const Node* node) {
    std::string_view read;
    int64_t lone = 0;
    if (!unescape(read, lone)) return false;
    if (!node || node->columns.empty()) return true;
    const Flaw flaw = lone && !query_.lenient ? Flaw::kSurrogate : Flaw::kNone;
    for (const size_t column : node->columns) add(column, read, flaw);
    if (query_.lenient) surrogates += lone;
    return true;
  }

  bool scalar(const Node* node) {
    const char* start = scanner_.at;
    const bool is_word = start < scanner_.end && *start > '9';
    if (is_word && (scanner_.accept_word("null") || scanner_.accept_word("NaN"))) {
      return mark_seen(node), true;
    }
    const bool truth = is_word && (scanner_.accept_word("true") || scanner_.accept_word("false"));
    if (!truth && !scanner_.accept_number()) return scanner_.fail("a value is missing or misspelt");
    if (!node) return true;
    const Flaw as_text = truth ? Flaw::kTruth : Flaw::kNumber;
    for (const size_t column : node->columns) {
      add(column, {start, scanner_.at}, is_field(column) ? as_text : Flaw::kNone);
    }
    return true;
  }

  bool array(Node* node, int depth) {
    if (scanner_.accept(']')) return mark_seen(node), true;
    const bool shared = node && is_field(node->below.front()) && !is_field(node->below.back());
    do {
      const bool element = shared && scanner_.peek() != '[';
      if (element) note_sizes(*node, node->at_element);
      if (!value(node, depth, true)) return false;
      if (element) scope_element(*node);
    } while (scanner_.accept(','));
    return scanner_.accept(']') || scanner_.fail("',' or ']' is missing");
  }

  void note_sizes(const Node& node, std::vector<size_t>& sizes) const {
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = columns_[node.below[i]].size();
  }

  // Ties the strings of the element just read to its keys, unless an inner list has done so.
  void scope_element(const Node& node) {
    for (size_t k = node.below.size(); !is_field(node.below[--k]);) {
      ColumnBuilder& key = columns_[node.below[k]];
      key.scopes.resize(query_.n_fields);
      for (size_t f = 0; is_field(node.below[f]); ++f) {
        std::vector<int64_t>& ranges = key.scopes[node.below[f]];
        ranges.resize(2 * columns_[node.below[f]].size(), -1);
        for (size_t at = 2 * node.at_element[f]; at < ranges.size(); at += 2) {
          if (ranges[at] < 0) ranges[at] = node.at_element[k], ranges[at + 1] = key.size();
        }
      }
    }
  }

  // A repeated name undoes its earlier value, as in Python.
  void enter_member(Node& node, uint64_t object) {
    if (std::exchange(node.object, object) != object) return note_sizes(node, node.at_member);
    for (size_t i = 0; i < node.below.size(); ++i) rows_.truncate(node.below[i], node.at_member[i]);
  }

  bool object(const Node* node, int depth, bool listed) {
    const uint64_t serial = ++objects_;
    const bool wanted = node && !node->columns.empty();
    bool has_text = false, has_type = false;
    if (!scanner_.accept('}')) {
      do {
        std::string_view key;
        if (!name(key)) return false;
        if (wanted) has_text |= key == "text", has_type |= key == "type";
        Node* inner = node ? node->follow(key) : nullptr;
        if (inner) enter_member(*inner, serial);
        if (!value(inner, depth, false)) return false;
      } while (scanner_.accept(','));
      if (!scanner_.accept('}')) return scanner_.fail("',' or '}' is missing");
    }
    if (!wanted) return true;
    for (const size_t column : node->columns) {
      const bool is_part = listed && is_field(column) && (has_text || has_type);
      if (!is_part) add(column, {}, Flaw::kObject);
      parts_without_text += is_part && !has_text;
    }
    return true;
  }

  bool value(Node* node, int depth, bool listed) {
    const char opening = scanner_.peek();
    if (opening == '"') return string(node);
    if (opening != '{' && opening != '[') return scalar(node);
    static_assert(kMaxJsonDepth == 256);
    if (depth == kMaxJsonDepth) return scanner_.fail("nesting is deeper than the limit of 256");
    ++scanner_.at;
    return opening == '{' ? object(node, depth + 1, listed) : array(node, depth + 1);
  }

  JsonScanner& scanner_;
  const JsonQuery& query_;
  JsonRows& rows_;
  std::vector<ColumnBuilder>& columns_;
  char* const out_;
  std::deque<Node> nodes_;   // the first is the row itself
  std::vector<Node*> ends_;  // of each path
  Node bare_string_;
  uint64_t objects_ = 0;
};

}  // namespace lexcount
