#include "markup/text_writer.hpp"

#include <algorithm>

#include "support/errors.hpp"

namespace lexcount {
namespace {

constexpr std::string_view kSoftHyphen = "\xC2\xAD";
constexpr size_t kMaxHeldWhiteSpace = 1 << 16;
constexpr size_t kMaxBacklog = size_t{32} << 20;

// No other control character belongs in a word either.
bool is_white(char c) { return static_cast<uint8_t>(c) <= ' '; }

// Whether all its white space is single spaces. With no branch, a compiler can vectorise it.
bool is_tidy(std::string_view text) {
  uint8_t faults = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    faults |= (byte < ' ') | ((byte == ' ') & (text[i - 1] == ' '));
  }
  return faults == 0;
}

}  // namespace

void TextWriter::add(std::string_view text, bool verbatim) {
  const auto first = std::find_if_not(text.begin(), text.end(), is_white);
  add_white_space({text.begin(), first}, verbatim);
  if (first == text.end()) return;
  const auto last = std::find_if_not(text.rbegin(), text.rend(), is_white).base();

  text_.reserve(text_.size() + white_.size() + 1 + text.size());
  uint8_t* out = text_.end();
  if (gap_ == Gap::kLine) *out++ = '\n';
  if (gap_ == Gap::kWhiteSpace) out = std::copy(white_.begin(), white_.end(), out);
  if (verbatim || is_tidy({first, last})) {
    out = std::copy(first, last, out);
  } else {
    bool after_white = false;
    for (auto p = first; p != last; ++p) {
      // The word rule reads on across a soft hyphen at a line's end, but not across a space.
      if (*p == kSoftHyphen[1] && p != first && p[-1] == kSoftHyphen[0] && p + 1 != last &&
          (p[1] == '\n' || p[1] == '\r')) [[unlikely]] {
        after_white = true;
        *out++ = static_cast<uint8_t>(*p);
        continue;
      }
      const bool white = is_white(*p);
      *out = white ? ' ' : static_cast<uint8_t>(*p);
      out += !(white && after_white);
      after_white = white;
    }
  }
  text_.set_end(out);
  gap_ = Gap::kWhiteSpace;
  white_.clear();
  add_white_space({last, text.end()}, verbatim);
}

void TextWriter::add_white_space(std::string_view white, bool verbatim) {
  if (white.empty() || gap_ != Gap::kWhiteSpace) return;
  if (!verbatim && white_.empty() && (white[0] == '\n' || white[0] == '\r') &&
      ends_with(kSoftHyphen)) {
    gap_ = Gap::kRejoined;
  } else if (verbatim) {
    white_.append(white.substr(0, kMaxHeldWhiteSpace - white_.size()));
  } else {
    end_word();
  }
}

void TextWriter::end_word() {
  if (white_.empty()) white_ += ' ';
}

void TextWriter::end_line() {
  if (gap_ != Gap::kOpening) gap_ = Gap::kLine;
}

void TextWriter::rejoin() {
  if (gap_ != Gap::kWhiteSpace) return;
  for (const std::string_view hyphen : {"-", "\xC2\xAC", "\xE2\x80\x90"}) {  // also ¬ and U+2010
    if (!ends_with(hyphen)) continue;
    text_.resize(text_.size() - hyphen.size());
    break;
  }
  gap_ = Gap::kRejoined;
}

bool TextWriter::ends_with(std::string_view ending) const {
  return std::string_view(reinterpret_cast<const char*>(text_.data()), text_.size())
      .ends_with(ending);
}

std::string_view TextWriter::ready(bool last) {
  handed_out_ = text_.size() - (last ? 0 : std::min<size_t>(text_.size(), 16));
  return {reinterpret_cast<const char*>(text_.data()), handed_out_};
}

void TextWriter::drop_ready() {
  if (handed_out_ == 0) return;
  text_.set_end(
      std::copy(text_.begin() + std::exchange(handed_out_, 0), text_.end(), text_.begin()));
}

void Backlog::add(size_t bytes) {
  if (bytes_ > kMaxBacklog) throw BadInput("a tag or comment is longer than the limit of 32 MiB");
  bytes_ += bytes;
}

}  // namespace lexcount
