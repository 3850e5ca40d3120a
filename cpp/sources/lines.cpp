#include "sources/lines.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "sources/lanes.hpp"

namespace lexcount {
namespace {

constexpr size_t npos = std::string_view::npos;

bool starts_in_any_case(std::string_view text, std::string_view lower) {
  return text.size() >= lower.size() &&
         std::equal(lower.begin(), lower.end(), text.begin(),
                    [](char wanted, char byte) { return wanted == (byte | 0x20); });
}

bool is_gutenberg_hint(std::string_view text) {
  if (text.starts_with("*END")) return text.substr(0, 22).find("THE SMALL PRINT") != npos;
  if (!text.starts_with("***")) return starts_in_any_case(text, "gutenberg");
  text.remove_prefix(text.starts_with("*** ") ? 4 : 3);
  return text.starts_with("START OF ") || starts_in_any_case(text, "end of th");
}

}  // namespace

size_t translate_newlines(std::string_view text, char* out) {
  size_t size = 0;
  while (!text.empty()) {
    const size_t line = std::min(text.find('\r'), text.size());
    if (out + size != text.data()) std::memmove(out + size, text.data(), line);
    size += line;
    text.remove_prefix(line);
    if (text.empty()) break;
    text.remove_prefix(1);
    if (!text.starts_with('\n')) out[size++] = '\n';
  }
  return size;
}

size_t find_line_start(std::string_view text, size_t from) {
  if (from > text.size()) return npos;
  const char* end = text.data() + text.size();
  const char* at = find_first(text.data() + (from ? from - 1 : 0), end,
                              [](Lanes lanes) { return lanes.equals('\n') | lanes.equals('\r'); });
  if (at == end) return npos;
  const size_t place = at - text.data();
  return place + (text.substr(place).starts_with("\r\n") ? 2 : 1);
}

size_t whole_lines_size(std::string_view text) {
  size_t size = text.size() - text.ends_with('\r');
  while (size > 0 && text[size - 1] != '\n' && text[size - 1] != '\r') --size;
  return size;
}

size_t count_line_ends(std::string_view text) {
  size_t count = 0, done = 0;
  // A byte holds the count of each run, so that the compiler can compare a vector at a time.
  for (constexpr size_t kRun = 224; done + kRun <= text.size(); done += kRun) {
    uint8_t ends = 0;
    for (size_t at = 0; at < kRun; ++at) ends += text[done + at] == '\n';
    count += ends;
  }
  count += std::ranges::count(text.substr(done), '\n');
  for (size_t at = 0; (at = text.find('\r', at)) != npos; ++at) {
    count += !text.substr(at).starts_with("\r\n");
  }
  return count;
}

size_t find_gutenberg_hint(std::string_view text, size_t from) {
  constexpr size_t kStride = 4 * Lanes::kWidth;
  const auto suspects = [](const char* at, const char* end) {
    const auto shifted = [&](size_t by) { return Lanes::load(at + by, end) | Lanes::all(0x20); };
    const Lanes first = shifted(0), third = shifted(2), sixth = shifted(5);
    // The second rule passes over the long rows of stars in source code.
    return (first.equals('g') & third.equals('t') & sixth.equals('b')) |
           (first.equals('*') & (third.equals('*') | third.equals('n')) &
            (sixth | Lanes::all(0x1F)).equals(0x7F));
  };
  // Half the work, and enough for nearly all prose.
  const auto rough_suspects = [](const char* at, const char* end) {
    const auto shifted = [&](size_t by) { return Lanes::load(at + by, end) | Lanes::all(0x20); };
    return (shifted(0).equals('g') & shifted(5).equals('b')) | Lanes::load(at, end).equals('*');
  };
  const auto lacks = [](const auto& test, const char* stride) {
    Lanes any = Lanes::all(0);
    for (size_t at = 0; at < kStride; at += Lanes::kWidth) {
      any = any | test(stride + at, stride + 2 * kStride);
    }
    return any.first() == Lanes::kWidth;
  };
  const auto is_clear = [&](const char* stride) {
    return lacks(rough_suspects, stride) || lacks(suspects, stride);
  };
  for (size_t at = from; at + 5 < text.size();) {
    while (at + 2 * kStride <= text.size() && is_clear(text.data() + at)) at += kStride;
    const size_t lane = suspects(text.data() + at, text.data() + text.size()).first();
    at += lane;
    if (lane == Lanes::kWidth) continue;
    if (is_gutenberg_hint(text.substr(at))) return at;
    ++at;
  }
  return npos;
}

}  // namespace lexcount
