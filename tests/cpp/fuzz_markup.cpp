// libFuzzer target for what cpp/markup parses or writes itself. tests/sources/test_fuzz.py builds
// and runs it.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "markup/text_writer.hpp"
#include "markup/token_lines.hpp"

namespace {

using namespace lexcount;

void require(bool holds) {
  if (!holds) std::abort();
}

// Scanning from any token's line on must find the tokens that the whole scan found from there.
void check_token_lines(std::string_view text, const LineLayout& layout, size_t choice) {
  const TokenLines whole = scan_token_lines(text, layout);
  require(std::ranges::is_sorted(whole.lines) && std::ranges::is_sorted(whole.sentences));
  if (whole.lines.empty()) return;
  require(whole.sentences.at(0) == 0);
  const size_t token = choice % whole.lines.size();
  const TokenLines rest = scan_token_lines(text.substr(whole.lines[token]), layout);
  require(token + rest.lines.size() == whole.lines.size());
  for (size_t i = 0; i < whole.columns.size(); ++i) {
    const auto& [data, offsets] = whole.columns[i];
    require(offsets.size() == whole.lines.size() + 1);
    require(std::equal(data.begin() + offsets[token], data.end(), rest.columns[i].data.begin(),
                       rest.columns[i].data.end()));
  }
}

// A parser reports any number of characters at a time, and that must make no difference.
std::string written(std::string_view text, bool verbatim, size_t step) {
  TextWriter writer;
  std::string out;
  for (size_t at = 0, end; at < text.size(); at = end) {
    end = std::min({text.find_first_of("|~^", at), at + step, text.size()});
    while (end > at && end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
    if (end > at) writer.add(text.substr(at, end - at), verbatim);
    if (end == at) {
      const char event = text[end++];
      event == '|' ? writer.end_line() : event == '~' ? writer.end_word() : writer.rejoin();
    }
    out += writer.ready(false);
    writer.drop_ready();
  }
  return out += writer.ready(true);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const size_t choice = data[0];
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const bool spaced = choice % 2;
  check_token_lines(text, {LineFormat::kConllu, {1, 2}, 3, true, spaced, "doc"}, choice);
  check_token_lines(text, {LineFormat::kVertical, {choice % 3}, 1, false, spaced, "doc"}, choice);
  check_token_lines(text, {LineFormat::kProse, {0}, 1, false, spaced, "doc"}, choice);
  require(written(text, spaced, size) == written(text, spaced, 1 + choice % 7));
  return 0;
}
