#include "sources/json_rows.hpp"

#include <unordered_map>

#include "sources/json_row.hpp"
#include "sources/lines.hpp"

namespace lexcount {
namespace {

// A fault this near the end of a part may be only a word or an escape that was cut off.
constexpr ptrdiff_t kLongestToken = 12;

class Reader {
 public:
  Reader(std::string_view text, JsonLayout layout, const JsonQuery& query, char* out)
      : text_(text),
        query_(query),
        scanner_(text, layout != JsonLayout::kLines),
        row_(scanner_, query, rows_, out) {
    rows_.layout = layout;
  }

  JsonRows read(bool last) {
    if (rows_.layout == JsonLayout::kLines) {
      read_lines();
    } else {
      read_values(last);
    }
    return std::move(rows_);
  }

 private:
  void mark() { rows_.consumed = scanner_.at - text_.data(); }

  bool at_line_end() {
    const char next = scanner_.peek();
    return next == '\n' || next == '\r' || scanner_.at == scanner_.end;
  }

  void read_lines() {
    for (;;) {
      scanner_.accept_word(kByteOrderMark);  // of files that were joined
      const bool blank = at_line_end();
      mark();
      if (scanner_.at == scanner_.end) return;
      if (blank) {
        ++scanner_.at;
      } else if (row_.read() && (at_line_end() || scanner_.fail("more follows the value"))) {
        if (!keep_row()) return;
      } else {
        if (!drop_row(std::string("not valid JSON: ") + scanner_.problem)) return;
        scanner_.at =
            text_.data() + std::min(find_line_start(text_, rows_.consumed + 1), text_.size());
      }
    }
  }

  // Without lines there is no safe place to resume, so bad syntax always ends the reading.
  void read_values(bool last) {
    for (;;) {
      scanner_.peek();
      mark();
      const bool closed = rows_.layout != JsonLayout::kInArray;
      if (scanner_.at == scanner_.end && (closed || !last)) return;
      row_.yield = {};
      JsonLayout next = rows_.layout;
      const bool parsed = step(next);
      if (!last && scanner_.end - scanner_.at < kLongestToken) return row_.undo({});
      if (!parsed) {
        mark();
        const bool cut_off = scanner_.at == scanner_.end;
        rows_.problem =
            std::string("not valid JSON: ") + (cut_off ? "it ends early" : scanner_.problem);
        return row_.undo({});
      }
      rows_.layout = next;
      if (next != JsonLayout::kAfterArray && !keep_row()) return;
    }
  }

  // Reads one row with the punctuation before it, or the end of the array.
  bool step(JsonLayout& layout) {
    if (layout == JsonLayout::kSequence) return row_.read();
    if (layout == JsonLayout::kAfterArray) return scanner_.fail("more follows the array");
    if (layout == JsonLayout::kBeforeArray && !scanner_.accept('[')) {
      return layout = JsonLayout::kSequence, row_.read();
    }
    if (scanner_.accept(']')) return layout = JsonLayout::kAfterArray, true;
    if (layout == JsonLayout::kInArray && !scanner_.accept(',')) {
      return scanner_.fail("',' or ']' is missing");
    }
    return layout = JsonLayout::kInArray, row_.read();
  }

  bool keep_row() {
    const JsonRow::Yield& yield = row_.yield;
    if (yield.misfit)
      return drop_row("'" + query_.field + "' holds " + yield.misfit + ", not text");
    if (yield.strings == 0) return ++rows_.without_text, true;
    if (row_.label_misfit) {
      return drop_row("'" + query_.group + "' holds " + row_.label_misfit + ", not a group's name");
    }
    if (yield.surrogates && !query_.lenient) return drop_row("the text holds a lone surrogate");
    rows_.surrogates += yield.surrogates;
    rows_.documents.push_back(rows_.offsets.size() - 1);
    if (!query_.group.empty()) {
      const auto [entry, fresh] = codes_.try_emplace(row_.label, codes_.size());
      if (fresh) rows_.labels.push_back(row_.label);
      rows_.groups.push_back(entry->second);
    }
    return true;
  }

  // Whether reading goes on.
  bool drop_row(std::string problem) {
    row_.undo({});
    if (query_.lenient) return ++rows_.bad_rows, true;
    if (rows_.layout != JsonLayout::kLines) mark();
    rows_.problem = std::move(problem);
    rows_.skippable = true;
    return false;
  }

  const std::string_view text_;
  const JsonQuery& query_;
  JsonRows rows_;
  JsonScanner scanner_;
  JsonRow row_;
  std::unordered_map<std::string, int64_t> codes_;
};

}  // namespace

JsonRows read_json_rows(std::string_view text, JsonLayout layout, bool last, const JsonQuery& query,
                        char* out) {
  return Reader(text, layout, query, out).read(last);
}

}  // namespace lexcount
