#include "markup/token_lines.hpp"

#include <algorithm>
#include <utility>

namespace lexcount {
namespace {

constexpr auto kNone = std::string_view::npos;

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// "<" and "<unknown>" are tokens where a tab follows them.
bool is_tag(std::string_view line) {
  return line.size() > 2 && line[0] == '<' && line.back() == '>' && line[1] != '\t' &&
         line.find(">\t") == kNone && line.find_first_of("\t ") != 1 &&
         (line.find('\t') == kNone || line.find('=') < line.find('\t'));
}

void append(std::string_view text, Buffer<uint8_t>& out) {
  out.append(reinterpret_cast<const uint8_t*>(text.data()), text.size());
}

// Vertical files write XML's five entities, though few of them are well-formed XML.
void append_unescaped(std::string_view text, Buffer<uint8_t>& out) {
  constexpr std::pair<std::string_view, char> kEntities[] = {
      {"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}, {"&", '&'}};
  for (size_t at; (at = text.find('&')) != kNone;) {
    append(text.substr(0, at), out);
    text.remove_prefix(at);
    const auto* entity = kEntities;
    while (!text.starts_with(entity->first)) ++entity;
    out.push_back(static_cast<uint8_t>(entity->second));
    text.remove_prefix(entity->first.size());
  }
  append(text, out);
}

class Scanner {
 public:
  explicit Scanner(const LineLayout& layout) : layout_(layout) {
    found_.columns.resize(layout.columns.size());
    for (const size_t column : layout.columns) needed_ = std::max(needed_, column + 1);
  }

  TokenLines scan(std::string_view text) {
    for (size_t begin = 0, end; begin < text.size(); begin = end + 1) {
      end = std::min(text.find('\n', begin), text.size());
      take_line(text.substr(begin, end - begin), static_cast<int64_t>(begin));
    }
    return std::move(found_);
  }

 private:
  void take_line(std::string_view line, int64_t begin) {
    const std::string_view bare = trimmed(line, " \t");
    const int64_t end = begin + static_cast<int64_t>(line.size());
    if (bare.empty()) return end_sentence();
    if (layout_.format == LineFormat::kConllu && line[0] == '#') {
      // The comments from "# newdoc" to the next token describe the document.
      if (trimmed(line.substr(1), " ").starts_with("newdoc")) {
        open_document(begin, end);
      } else if (in_header_) {
        found_.documents.back() = end;
      }
    } else if (layout_.format != LineFormat::kConllu && is_tag(bare)) {
      const bool closes = bare[1] == '/';
      const std::string_view rest = bare.substr(1 + closes);
      const std::string_view name = rest.substr(0, rest.find_first_of(" >"));
      if (name == "s" || name == "p" || name == "sentence") end_sentence();
      if (name == layout_.document_tag) closes ? end_sentence() : open_document(begin, end);
    } else {
      take_token(layout_.format == LineFormat::kConllu ? bare : trimmed(line, " "), begin);
    }
  }

  void take_token(std::string_view line, int64_t begin) {
    if (!split(line)) return found_.bad_lines.push_back(begin);
    // "1-2" is the spelling of the two words that follow it, and "8.1" a word that is left unsaid.
    if (layout_.numbered && cells_[0].find_first_of("-.") != kNone) return;
    if (!in_sentence_) found_.sentences.push_back(static_cast<int64_t>(found_.lines.size()));
    in_sentence_ = true;
    in_header_ = false;
    found_.lines.push_back(begin);
    for (size_t i = 0; i < layout_.columns.size(); ++i) {
      auto& [data, offsets] = found_.columns[i];
      const std::string_view cell = cells_[layout_.columns[i]];
      layout_.format == LineFormat::kConllu ? append(cell, data) : append_unescaped(cell, data);
      if (layout_.spaced) data.push_back(' ');
      offsets.push_back(static_cast<int64_t>(data.size()));
    }
    if (layout_.format == LineFormat::kProse) end_sentence();
  }

  // Finds the cells that are needed, and says whether the line has as many as it should.
  bool split(std::string_view line) {
    cells_.clear();
    const auto tabs = static_cast<size_t>(std::count(line.begin(), line.end(), '\t'));
    if (layout_.format == LineFormat::kProse) {
      cells_.push_back(line);
      return needed_ == 1;
    }
    if (tabs + 1 < std::max(layout_.width, needed_)) return false;
    while (cells_.size() < needed_) {
      cells_.push_back(line.substr(0, line.find('\t')));
      line.remove_prefix(std::min(cells_.back().size() + 1, line.size()));
    }
    return layout_.format != LineFormat::kConllu || tabs + 1 == layout_.width;
  }

  void end_sentence() {
    if (!std::exchange(in_sentence_, false) || !layout_.spaced) return;
    for (auto& column : found_.columns) column.data.end()[-1] = '\n';
  }

  void open_document(int64_t begin, int64_t end) {
    end_sentence();
    in_header_ = true;
    const auto token = static_cast<int64_t>(found_.lines.size());
    found_.documents.insert(found_.documents.end(), {token, begin, end});
  }

  const LineLayout& layout_;
  size_t needed_ = 1;
  TokenLines found_;
  std::vector<std::string_view> cells_;
  bool in_sentence_ = false, in_header_ = false;
};

}  // namespace

TokenLines scan_token_lines(std::string_view text, const LineLayout& layout) {
  return Scanner(layout).scan(text);
}

}  // namespace lexcount
