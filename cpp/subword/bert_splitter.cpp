#include "subword/bert_splitter.hpp"

#include <algorithm>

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

BertSplitter::BertSplitter(BertOptions options) : options_(options), outcomes_(0x10000) {
  rule.cuts = Cuts::kBert;
  rule.isolates_han = options.isolates_han;
  rule.lower_ascii = options.lowers;

  Characters words;
  for (char32_t c = 0; c < outcomes_.size(); ++c) {
    Outcome& outcome = outcomes_[c];
    if (c >= 0x4E00 && c <= 0x9FFF && options.isolates_han) {
      outcome = {{kEndOfWord, c, kEndOfWord}, 3};
      continue;
    }
    const std::u32string normal = normalised({&c, 1});
    words.clear();
    append_words(normal, words);
    // Marks that are not stripped may change places with their neighbours.
    if (words.size() > 3 || (options.strips_accents && std::ranges::any_of(normal, combines))) {
      outcome.size = kNeedsContext;
    } else {
      outcome.size = static_cast<uint32_t>(words.size());
      std::ranges::copy(words, outcome.values);
    }
  }
}

void BertSplitter::split(const uint8_t* text, Pieces pieces, Characters& out) const {
  for (size_t i = 0; i < pieces.count; ++i) {
    const ByteView piece(text + pieces.begins[i], text + pieces.ends[i]);
    if (!append_by_table(piece, out)) {
      std::u32string decoded;
      for (const uint8_t *p = piece.data(), *end = p + piece.size(); p < end;) {
        decoded += checked_char(p, end);
      }
      append_words(normalised(decoded), out);
    }
    out.push_back(kEndOfPiece);
  }
}

bool BertSplitter::append_by_table(ByteView piece, Characters& out) const {
  out.reserve(out.size() + 3 * piece.size());
  char32_t* written = out.end();
  for (const uint8_t *p = piece.data(), *end = p + piece.size(); p < end;) {
    const char32_t c = checked_char(p, end);
    if (c > 0xFFFF || outcomes_[c].size == kNeedsContext) return false;
    std::memcpy(written, &outcomes_[c], sizeof(Outcome));
    written += outcomes_[c].size;
  }
  out.set_end(written);
  return true;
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
