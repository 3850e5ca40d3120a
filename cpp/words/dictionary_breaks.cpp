#include "words/dictionary_breaks.hpp"

#include <stdexcept>
#include <string>
#include <string_view>

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

constexpr int kWordBreaks = 1;  // UBRK_WORD
constexpr int32_t kDone = -1;

void check(int status) {
  if (status > 0) throw std::runtime_error("ICU failed with error " + std::to_string(status));
}

}  // namespace

DictionaryBreaks::DictionaryBreaks(const Icu& icu) : icu_(icu) {
  int status = 0;
  iterator_ = icu_.open(kWordBreaks, "", nullptr, 0, &status);
  check(status);
  // ICU finds a dictionary by script. A character such as ー has none, and is split by whichever
  // dictionaries were met before it; so every iterator meets them all first.
  constexpr std::u16string_view kEveryDictionary = u"中文 ไทย ລາວ ខ្មែរ မြန်မာ";
  start(kEveryDictionary.data(), kEveryDictionary.size());
  while (icu_.next(iterator_) != kDone) continue;
}

void DictionaryBreaks::start(const char16_t* text, size_t size) {
  int status = 0;
  icu_.set_text(iterator_, text, static_cast<int32_t>(size), &status);
  check(status);
}

const Buffer<uint32_t>& DictionaryBreaks::find(const uint8_t* text, Pieces runs) {
  units_.clear();
  offsets_.clear();
  breaks_.clear();
  for (size_t i = 0; i < runs.count; ++i) add_run(text, runs.begins[i], runs.ends[i]);
  offsets_.push_back(0);
  start(units_.data(), units_.size());
  for (int32_t unit; (unit = icu_.next(iterator_)) != kDone;) {
    if (const uint32_t offset = offsets_[static_cast<size_t>(unit)]) breaks_.push_back(offset);
  }
  return breaks_;
}

void DictionaryBreaks::add_run(const uint8_t* text, uint32_t begin, uint32_t end) {
  bool after_unspaced = false;
  for (const uint8_t* p = text + begin; p < text + end;) {
    const auto offset = static_cast<uint32_t>(p - text);
    const char32_t c = next_char(p);
    const bool unspaced = has(kUnspaced, c);
    const bool may_break = offset > begin && (unspaced || after_unspaced) && kind_of(c) != kMark;
    const uint32_t break_offset = may_break ? offset : 0;
    if (c < 0x10000) {
      add_unit(static_cast<char16_t>(c), break_offset);
    } else {
      add_unit(static_cast<char16_t>(0xD7C0 + (c >> 10)), break_offset);
      add_unit(static_cast<char16_t>(0xDC00 + (c & 0x3FF)), 0);
    }
    if (unspaced || is_in(kLetters | 1 << kNumber, c)) after_unspaced = unspaced;
  }
  add_unit(u'\n', end);  // ICU always breaks at a newline, and never looks across it
}

void DictionaryBreaks::add_unit(char16_t unit, uint32_t break_offset) {
  units_.push_back(unit);
  offsets_.push_back(break_offset);
}

}  // namespace lexcount
