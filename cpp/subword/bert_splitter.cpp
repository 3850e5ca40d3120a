#include "subword/bert_splitter.hpp"

#include <algorithm>
#include <array>

#include "unicode/subword_classes.hpp"

namespace lexcount {
namespace {

bool combines(char32_t c) { return newest_combining_class(c) != 0; }

void append_decomposed(char32_t c, std::u32string& out) {
  // Hangul syllables are arithmetic: 19 initials by 21 vowels by 28 finals, of which one is none.
  if (const char32_t syllable = c - U'가'; syllable < 19 * 21 * 28) {
    out += {0x1100 + syllable / (21 * 28), 0x1161 + syllable / 28 % 21};
    if (syllable % 28) out += 0x11A7 + syllable % 28;
  } else if (const Composite* parts = find_decomposition(c)) {
    append_decomposed(parts->first, out);
    if (parts->second) append_decomposed(parts->second, out);
  } else {
    out += c;
  }
}

std::u32string without_accents(std::u32string_view text) {
  std::u32string nfd;
  for (const char32_t c : text) append_decomposed(c, nfd);
  for (auto end = nfd.begin(); end != nfd.end();) {
    const auto marks = std::find_if(end, nfd.end(), combines);
    end = std::find_if_not(marks, nfd.end(), combines);
    if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, newest_combining_class);
  }
  std::erase_if(nfd, [](char32_t c) { return bert_flags(c) & kBertAccent; });
  return nfd;
}

}  // namespace

BertSplitter::BertSplitter(BertOptions options) : options_(options) {
  rule.cuts = Cuts::kBert;
  rule.isolates_han = options.isolates_han;
  rule.lower_ascii = options.lowers;

  Characters words;
  for (char32_t c = 0; c < Outcomes::kLimit; ++c) {
    if (c >= 0x4E00 && c <= 0x9FFF && options.isolates_han) {  // a third of them, and all alike
      outcomes_.set(c, std::array{kEndOfWord, c, kEndOfWord});
      continue;
    }
    const std::u32string normal = normalised({&c, 1});
    words.clear();
    append_words(normal, words);
    outcomes_.set(c, words);
    // Marks that are not stripped may change places with their neighbours.
    if (options.strips_accents && std::ranges::any_of(normal, combines)) outcomes_.unset(c);
  }
}

void BertSplitter::split(const uint8_t* text, Pieces pieces, Characters& out) const {
  for (size_t i = 0; i < pieces.count; ++i) {
    const ByteView piece(text + pieces.begins[i], text + pieces.ends[i]);
    if (!outcomes_.append(piece, out)) {
      const size_t start = out.size();
      append_decoded(piece, out);
      const std::u32string normal = normalised({&out[start], out.size() - start});
      out.resize(start);
      append_words(normal, out);
    }
    out.push_back(kEndOfPiece);
  }
}

// White space is left as it is, since it all ends words alike.
std::u32string BertSplitter::normalised(std::u32string_view text) const {
  std::u32string kept;
  for (const char32_t c : text) {
    const uint8_t flags = bert_flags(c);
    if (options_.cleans && (flags & kBertControl)) continue;
    options_.isolates_han && (flags & kBertHan) ? kept += {' ', c, ' '} : kept += c;
  }
  if (options_.strips_accents) kept = without_accents(kept);
  if (!options_.lowers) return kept;
  std::u32string lower;
  for (const char32_t c : kept) c == U'İ' ? lower += U"i\u0307" : lower += newest_lower(c);
  return lower;
}

void BertSplitter::append_words(std::u32string_view normal, Characters& out) const {
  for (const char32_t c : normal) {
    const uint8_t flags = bert_flags(c);
    if (flags & kBertPunctuation) out.push_back(kEndOfWord);
    if (!(flags & kBertSpace)) out.push_back(c);
    if (flags & (kBertSpace | kBertPunctuation)) out.push_back(kEndOfWord);
  }
}

}  // namespace lexcount
