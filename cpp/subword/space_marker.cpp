#include "subword/space_marker.hpp"

#include <algorithm>

#include "unicode/subword_classes.hpp"

namespace lexcount {
namespace {

constexpr char32_t kSpaceMark = U'▁';
constexpr std::string_view kSpaceMarkBytes = "▁";

ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

void append_bytes(ByteView bytes, std::string& out) {
  out.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

bool is_space_or_mark(char32_t c) { return c == ' ' || c == kSpaceMark; }

// Of text that is valid and not empty.
const uint8_t* start_of_last(ByteView text) {
  const uint8_t* p = &text.back();
  while (is_continuation(*p)) --p;
  return p;
}

char32_t char_at(const uint8_t* p) { return next_char(p); }

void unmark(std::string& text) {
  size_t kept = text.find(kSpaceMarkBytes);
  if (kept == text.npos) return;
  for (size_t i = kept; i < text.size();) {
    const bool is_mark = text.compare(i, kSpaceMarkBytes.size(), kSpaceMarkBytes) == 0;
    text[kept++] = is_mark ? ' ' : text[i];
    i += is_mark ? kSpaceMarkBytes.size() : 1;
  }
  text.resize(kept);
}

// Calls `stretch(text, whether an added token precedes it)` for the text around the added tokens.
template <class Stretch>
void divide(ByteView text, const Literals& added, Characters& out, Stretch stretch) {
  size_t start = 0;
  for (size_t i = added.empty() ? text.size() : 0; i < text.size();) {
    const Literal* literal = added.at_start_of(text.subspan(i));
    if (!literal) {
      ++i;
      continue;
    }
    stretch(text.subspan(start, i - start), start > 0);
    out.push_back(kFirstAdded + literal->id);
    start = i += literal->text.size();
  }
  stretch(text.subspan(start), start > 0);
}

}  // namespace

SpaceMarker::SpaceMarker(MarkerOptions options, ByteView character_map,
                         const std::vector<Literal>& added, std::span<const char32_t> neighbours)
    : options_(options), map_(character_map), filter_(white_space_that_cuts()) {
  rule.cuts = Cuts::kFiltered;
  rule.filter = &filter_;
  rule.marks_openings =
      !options.drops_white_space && (options.prefix != Prefix::kNever || options.collapses_spaces);

  std::vector<Literal> found = added;
  if (options.as_sentencepiece) {
    spared_ = Literals(added);
    for (Literal& literal : found) unmark(literal.text);
  }
  added_ = Literals(std::move(found));
  if (!options.finds_added) added_ = {};
  id_limit = added_.id_limit();
  if (!map_.empty() && !options.as_sentencepiece) tabulate_replacements();

  const bool tidies = options.trims_end || options.collapses_spaces;
  if (!map_.empty() || tidies || options.drops_white_space || !options.cuts_within_words) {
    forbid_cuts_after_the_unseen();
  } else {
    filter_ = CutFilter(CutFilter::kAll);
    rule.cuts_at_signs = true;
  }
  for (size_t i = 1; i < neighbours.size(); i += 2) forbid_cut(neighbours[i - 1], neighbours[i]);
  for (const Literal& literal : added) {
    const uint8_t *p = bytes_of(literal.text).data(), *const end = p + literal.text.size();
    char32_t left = next_char(p);
    for (char32_t right; p < end; left = right) forbid_cut(left, right = next_char(p));
    // The text after it may get a prefix.
    if (options.prefix != Prefix::kNever && !options.as_sentencepiece) {
      filter_.forbid(left, CutFilter::kAll);
    }
  }
}

// The ASCII white space that is sure to open a word, whatever follows it.
CutFilter::Classes SpaceMarker::white_space_that_cuts() const {
  CutFilter::Classes cuts = 0, spoiled = 0;
  for (const uint8_t byte : {' ', '\n', '\r', '\t'}) {
    const CharacterMap::Rule found = map_.shortest_rule({&byte, 1});
    const bool opens_word = found.size ? std::ranges::equal(found.replacement, bytes_of(" "))
                                       : byte == ' ' || options_.drops_white_space;
    (opens_word ? cuts : spoiled) |= CutFilter::class_of(byte);
  }
  if (map_.has_rule_from(' ')) throw BadInput("its table of replacements has a rule for a space");
  return cuts & ~spoiled;
}

// A cut before white space is safe if what precedes it is sure to end in something visible.
void SpaceMarker::forbid_cuts_after_the_unseen() {
  const auto is_unseen = [](char32_t c) { return c == kSpaceMark || is_in(kWhiteSpace, c); };
  const auto is_ascii_white = [](char32_t c) { return c <= ' ' && is_in(kWhiteSpace, c); };
  const bool matters = !options_.drops_white_space;
  const Graphemes& graphemes = Graphemes::shared();
  map_.for_each_rule(
      options_.as_sentencepiece ? SIZE_MAX : 1, [&](auto text, ByteView replacement) {
        if (text.size() > 1 && std::ranges::any_of(text, is_ascii_white)) {
          throw BadInput("its table of replacements has a rule that spans white space");
        }
        if (matters && (replacement.empty() || is_unseen(char_at(start_of_last(replacement))))) {
          filter_.forbid(text.back(), CutFilter::kAll);
        }
      });
  for (char32_t c = 0; matters && c <= U'\u3000'; ++c) {
    if (is_unseen(c)) filter_.forbid(c, CutFilter::kAll);
  }
  if (options_.as_sentencepiece || map_.empty()) return;
  // A rule for the start of a grapheme replaces all of it.
  for (const char32_t c : graphemes.joining()) {
    const GraphemeClass kind = graphemes.class_of(c);
    if (kind == GraphemeClass::kPrepend && map_.has_rule_from(c)) {
      throw BadInput("its table of replacements has a rule that spans white space");
    }
    if (matters && kind >= GraphemeClass::kSpacingMark) filter_.forbid(c, CutFilter::kAll);
  }
  filter_.forbid('\r', CutFilter::class_of('\n'));
}

void SpaceMarker::forbid_cut(char32_t left, char32_t right) {
  if (std::max(left, right) > kLastCharacter) throw BadInput("the compiled vocabulary is damaged");
  CutFilter::Classes classes = CutFilter::class_of(right);
  if (is_space_or_mark(right)) {
    classes = CutFilter::class_of(' ') | CutFilter::class_of(kSpaceMark);
    // Replacements could make the left of any character, and the right of any white space.
    if (!map_.empty() && !is_space_or_mark(left)) throw BadInput("a token spans a space");
  }
  filter_.forbid(left, classes);
  if (is_space_or_mark(left)) filter_.forbid(left == ' ' ? kSpaceMark : ' ', classes);
}

void SpaceMarker::split(const uint8_t* text, Pieces pieces, Characters& out) const {
  for (size_t i = 0; i < pieces.count; ++i) {
    const bool opens = rule.marks_openings && text[pieces.begins[i]] == kOpening;
    append({text + pieces.begins[i] + opens, text + pieces.ends[i]}, opens, out);
    out.push_back(kEndOfPiece);
  }
}

// Where no grapheme has several characters, they are replaced one by one.
void SpaceMarker::tabulate_replacements() {
  outcomes_.emplace();
  Characters replaced;
  map_.for_each_rule(1, [&](std::u32string_view text, ByteView replacement) {
    replaced.clear();
    append_decoded(replacement, replaced);
    if (text[0] < Outcomes::kLimit) outcomes_->set(text[0], replaced);
  });
  for (const char32_t c : Graphemes::shared().joining()) {
    if (c < Outcomes::kLimit) outcomes_->unset(c);
  }
}

void SpaceMarker::append(ByteView text, bool opens, Characters& out) const {
  if (!options_.as_sentencepiece) {
    return divide(text, added_, out, [&](ByteView stretch, bool follows_added) {
      append_stretch(stretch, opens && !follows_added, follows_added, out);
    });
  }
  if (!map_.empty() || options_.collapses_spaces || opens || !added_.empty()) {
    thread_local std::string normal;
    normalise_as_sentencepiece(text, opens, normal);
    text = bytes_of(normal);
  }
  divide(text, added_, out, [&](ByteView stretch, bool) {
    const size_t start = out.size();
    append_decoded(stretch, out);
    std::replace(out.begin() + start, out.end(), kSpaceMark, U' ');
  });
}

void SpaceMarker::append_stretch(ByteView text, bool opens, bool follows_added,
                                 Characters& out) const {
  const size_t start = out.size();
  if (!outcomes_) {
    append_decoded(text, out);
  } else if (!outcomes_->append(text, out)) {
    append_decoded(bytes_of(with_graphemes_replaced(text)), out);
  }
  while (options_.trims_end && out.size() > start && is_in(kWhiteSpace, out.end()[-1])) {
    out.resize(out.size() - 1);
  }
  if (out.size() == start) return;
  const Prefix prefix = options_.prefix;
  const bool may_prefix = opens || (follows_added && prefix != Prefix::kFirstUnlessSpace);
  mark_spaces(start,
              may_prefix && prefix != Prefix::kNever &&
                  (prefix == Prefix::kAlways || !is_space_or_mark(out[start])),
              out);
}

// tokenizers replaces a short grapheme whole if it opens with the text of any rule.
std::string SpaceMarker::with_graphemes_replaced(ByteView text) const {
  if (valid_prefix(text) < text.size()) throw InvalidUtf8();
  std::string out;
  const Graphemes& graphemes = Graphemes::shared();
  const uint8_t *copied = text.data(), *const end = copied + text.size();
  const auto replace = [&](const uint8_t* from, const uint8_t* to) {
    const CharacterMap::Rule found = map_.shortest_rule({from, to});
    if (found.size == 0) return false;
    append_bytes({copied, from}, out);
    append_bytes(found.replacement, out);
    copied = to;
    return true;
  };
  for (const uint8_t* p = copied; p < end;) {
    const uint8_t* const next = graphemes.end_of(p, end);
    if (next - p < 6 && replace(p, next)) p = next;
    while (p < next) {
      const uint8_t* const from = p;
      next_char(p);
      replace(from, p);
    }
  }
  append_bytes({copied, end}, out);
  return out;
}

void SpaceMarker::normalise_as_sentencepiece(ByteView text, bool opens, std::string& out) const {
  if (valid_prefix(text) < text.size()) throw InvalidUtf8();
  const bool collapses = options_.collapses_spaces;
  out.assign(opens && !text.empty() && options_.prefix != Prefix::kNever, ' ');
  for (bool after_space = collapses && opens; !text.empty();) {
    const Literal* literal = spared_.at_start_of(text);
    CharacterMap::Rule found = literal ? CharacterMap::Rule() : map_.longest_rule(text);
    if (found.size == 0) {
      const uint8_t* end = text.data();
      next_char(end);
      found.size = literal ? literal->text.size() : static_cast<size_t>(end - text.data());
      found.replacement = text.first(found.size);
    }
    text = text.subspan(found.size);
    ByteView kept = found.replacement;
    while (after_space && !kept.empty() && kept[0] == ' ') kept = kept.subspan(1);
    if (kept.empty()) continue;
    kept.size() == 1 ? out.push_back(static_cast<char>(kept[0])) : append_bytes(kept, out);
    after_space = collapses && kept.back() == ' ';
  }
  unmark(out);
  // Only the last piece of a text can end in a space.
  while (collapses && out.ends_with(' ')) out.pop_back();
}

// Rewrites the characters from `start` on. They may double, so they are first moved out of the way.
void SpaceMarker::mark_spaces(size_t start, bool with_prefix, Characters& out) const {
  const size_t size = out.size() - start;
  out.reserve(start + 3 * size + 3);
  char32_t* written = &out[start];
  const std::span<char32_t> text(written + 2 * size + 3, size);
  std::copy_n(written, size, text.data());
  const auto put_mark = [&, splits = options_.splits] {
    *written = kEndOfWord;
    written += splits;
    *written++ = ' ';
  };
  if (options_.drops_white_space) {
    bool between_words = true;
    for (const char32_t c : text) {
      const bool is_white = is_in(kWhiteSpace, c);
      if (!is_white && (between_words || c == kSpaceMark)) put_mark();
      if (!is_white && c != kSpaceMark) *written++ = c;
      between_words = is_white;
    }
  } else {
    if (with_prefix) put_mark();
    char32_t before = 0;
    for (const char32_t c : text) {
      if (!is_space_or_mark(c)) {
        *written++ = c;
      } else if (!(options_.collapses_spaces && c == ' ' && before == ' ')) {
        put_mark();
      }
      before = c;
    }
  }
  out.set_end(written);
}

}  // namespace lexcount
