#include "sources/json_rows.hpp"

#include <functional>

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
    rows_.reserve_for(text);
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
  size_t position() const { return scanner_.at - text_.data(); }

  bool at_line_end() {
    const char next = scanner_.peek();
    return next == '\n' || next == '\r' || scanner_.at == scanner_.end;
  }

  void keep_row(size_t start) {
    rows_.repaired += row_.surrogates;
    rows_.parts_without_text += row_.parts_without_text;
    rows_.end_row(start);
  }

  void stop(const char* why) {
    rows_.forget_row();
    rows_.problem = why;
    rows_.stopped = true;
  }

  void read_lines() {
    for (;;) {
      scanner_.accept_word(kByteOrderMark);  // of files that were joined
      const bool blank = at_line_end();
      const size_t start = rows_.consumed = position();
      if (scanner_.at == scanner_.end) return;
      if (blank) {
        ++scanner_.at;
      } else if (row_.read() && (at_line_end() || scanner_.fail("more follows the value"))) {
        keep_row(start);
      } else if (query_.lenient) {
        rows_.end_bad_row(start, scanner_.problem);
        scanner_.at = text_.data() + std::min(find_line_start(text_, start + 1), text_.size());
      } else {
        return stop(scanner_.problem);
      }
    }
  }

  // Without lines there is no safe place to resume, so bad syntax always ends the reading.
  void read_values(bool last) {
    for (;;) {
      scanner_.peek();
      rows_.consumed = position();
      const bool open =
          rows_.layout == JsonLayout::kInArray || rows_.layout == JsonLayout::kInObject;
      if (scanner_.at == scanner_.end && (!open || !last)) return;
      JsonLayout next = rows_.layout;
      const bool parsed = step(next);
      const bool is_row = next != JsonLayout::kClosed;
      if (!last && scanner_.end - scanner_.at < kLongestToken) return rows_.forget_row();
      if (!parsed) {
        rows_.consumed = position();
        return stop(scanner_.at == scanner_.end ? "it ends early" : scanner_.problem);
      }
      if (is_row && rows_.starts.size() == query_.max_rows) return rows_.forget_row();
      rows_.layout = next;
      if (!is_row) continue;
      rows_.member_names = 31 * rows_.member_names + member_name_;
      keep_row(row_start_);
    }
  }

  // Reads one row with the punctuation before it, or the end of the array or object.
  bool step(JsonLayout& layout) {
    using enum JsonLayout;
    if (layout == kClosed) return scanner_.fail("more follows the array");
    if (layout == kBeforeArray && !scanner_.accept('[')) layout = kSequence;
    if (layout == kSequence) return read_row();
    if (layout == kBeforeObject && !scanner_.accept('{')) return scanner_.fail("'{' is missing");
    const bool keyed = layout == kBeforeObject || layout == kInObject;
    if (scanner_.accept(keyed ? '}' : ']')) return layout = kClosed, true;
    if ((layout == kInArray || layout == kInObject) && !scanner_.accept(',')) {
      return scanner_.fail(keyed ? "',' or '}' is missing" : "',' or ']' is missing");
    }
    layout = keyed ? kInObject : kInArray;
    if (!keyed) return read_row();
    std::string_view name;
    if (!row_.name(name)) return false;
    member_name_ = std::hash<std::string_view>()(name);
    return read_row();
  }

  bool read_row() {
    scanner_.peek();
    row_start_ = position();
    return row_.read();
  }

  const std::string_view text_;
  const JsonQuery& query_;
  JsonRows rows_;
  JsonScanner scanner_;
  JsonRow row_;
  size_t row_start_ = 0;
  uint64_t member_name_ = 0;
};

}  // namespace

JsonRows read_json_rows(std::string_view text, JsonLayout layout, bool last, const JsonQuery& query,
                        char* out) {
  return Reader(text, layout, query, out).read(last);
}

size_t JsonSkipper::skip(std::string_view part) {
  const char *const begin = part.data(), *const end = begin + part.size();
  const auto special = [](Lanes lanes) { return lanes.equals('"') | lanes.equals('\\'); };
  for (const char* at = begin; at < end;) {
    if (escaped_) {
      escaped_ = false, ++at;
    } else if (in_string_) {
      if ((at = find_first(at, end, special)) == end) break;
      in_string_ = escaped_ = *at++ == '\\';
      if (!in_string_ && depth_ == 0) return at - begin;
    } else if (const char byte = *at++; byte == '"') {
      in_string_ = true;
    } else if (byte == '[' || byte == '{') {
      if (++depth_ > kMaxJsonDepth) return at - begin;
    } else if (byte == ']' || byte == '}' || byte == ',') {
      if (depth_ == 0) return at - 1 - begin;  // a number or a word has ended
      if (byte == ',') {
        commas_ += depth_ == 1;
      } else if (--depth_ == 0) {
        return at - begin;
      }
    }
  }
  return part.npos;
}

}  // namespace lexcount
