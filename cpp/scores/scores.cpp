#include "scores/scores.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "unicode/characters.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

constexpr size_t kRun = 32;  // characters: a repeat this long is seldom chance

// A word is what stands between spaces. In a script without spaces it is one character and any
// punctuation after that. A word's parts are its runs of letters and digits, and its other
// characters one by one. Each state is named for the last character.
enum State : unsigned { kSpace, kFirstRun, kLaterRun, kSign, kAlone, kStates };

// A step is a byte: the next state times eight, and what the character does.
enum Effect : unsigned {
  kOpensWord = 1,
  kExtendsPart = 2,
  kPastFirstPart = 4,
  kStateBits = 8 * 7,
  kPastWord = 64,
  kNewSymbol = 128,
};

// What the scores need of a character.
struct Character {
  uint64_t symbol;  // for repetition: all digits have one, and so has all white space
  uint64_t letter;  // for words: in lower case
  uint64_t steps;   // a byte for each state, so that a step is one shift
};

template <class Step>
constexpr uint64_t steps_by(Step step) {
  uint64_t steps = 0;
  for (unsigned state = 0; state < kStates; ++state) steps |= uint64_t{step(state)} << 8 * state;
  return steps;
}

constexpr uint64_t kSpaceSteps = steps_by([](unsigned state) {
  return 8 * kSpace | kPastFirstPart | kPastWord | (state == kSpace ? 0u : kNewSymbol);
});
constexpr uint64_t kAloneSteps =
    steps_by([](unsigned) { return 8 * kAlone | kOpensWord | kNewSymbol; });
constexpr uint64_t kLetterSteps = steps_by([](unsigned state) {
  if (state == kSpace || state == kAlone) return 8 * kFirstRun | kOpensWord | kNewSymbol;
  if (state == kFirstRun) return 8 * kFirstRun | kExtendsPart | kNewSymbol;
  return 8 * kLaterRun | kPastFirstPart | kNewSymbol | (state == kLaterRun ? kExtendsPart : 0u);
});
constexpr uint64_t kSignSteps = steps_by([](unsigned state) {
  if (state == kSpace) return 8 * kSign | kOpensWord | kNewSymbol;
  return 8 * (state == kAlone ? kAlone : kSign) | kPastFirstPart | kNewSymbol;
});

uint64_t scrambled(char32_t c) {
  const uint64_t spread = (c + 1) * kGoldenRatio;
  return mix(spread, spread ^ 0xD6E8FEB86659FD93);
}

Character described(char32_t c) {
  if (is_in(kWhiteSpace, c)) return {scrambled(' '), 0, kSpaceSteps};
  const bool is_letter = is_in(kWordCharacters, c) || c == '_';
  const uint64_t steps = has(kUnspaced, c) ? kAloneSteps : is_letter ? kLetterSteps : kSignSteps;
  // A loop may count its turns.
  return {scrambled(c - U'0' < 10 ? '0' : c), scrambled(to_lower(c)), steps};
}

// The characters of one and two bytes.
const std::array<Character, 0x800>& common_characters() {
  static const auto table = [] {
    std::array<Character, 0x800> characters;
    for (char32_t c = 0; c < characters.size(); ++c) characters[c] = described(c);
    return characters;
  }();
  return table;
}

// The engine reports bad UTF-8, so here it need only do no harm.
char32_t next_or_replacement(const uint8_t*& p, const uint8_t* end) {
  if (*p < 0x80) return *p++;
  return valid_char_size(p, end) ? next_char(p) : (++p, U'\uFFFD');
}

uint64_t all_if(bool condition) { return -uint64_t{condition}; }

// The distinct values of some counts, rising, and how many types have each.
struct CountClasses {
  std::vector<uint32_t> counts;
  std::vector<double> types;
};

// From each word's first equal. `classes` gets the class of each word's type.
CountClasses classify(std::span<const uint32_t> firsts, Buffer<uint32_t>& tally,
                      Buffer<uint32_t>& class_of_count, Buffer<uint32_t>& classes) {
  const size_t n = firsts.size();
  tally.resize(n);
  std::fill(tally.begin(), tally.end(), 0);
  uint32_t most = 0;
  for (const uint32_t first : firsts) most = std::max(most, ++tally[first]);
  class_of_count.resize(most + 1);
  std::fill(class_of_count.begin(), class_of_count.end(), 0);
  for (const uint32_t count : tally) ++class_of_count[count];
  CountClasses found;
  found.counts.reserve(16), found.types.reserve(16);  // enough for a short document
  for (uint32_t count = 1; count <= most; ++count) {
    if (class_of_count[count] == 0) continue;
    found.types.push_back(class_of_count[count]);
    class_of_count[count] = static_cast<uint32_t>(found.counts.size());
    found.counts.push_back(count);
  }
  classes.resize(n);
  for (size_t i = 0; i < n; ++i) classes[i] = class_of_count[tally[firsts[i]]];
  return found;
}

// How many kinds of pairs n words form on average over all their orders, exactly.
//
// Say m words end in a, k words start with b, and c words do both. Close the text into a ring with
// one more word, and choose a successor for each of the m in turn, those among the c last. None of
// them gets one of the k with the chance
//     (n + 1 - k - m + c) w(m, k),  where  w(m, k) = (n - k)! (n - m)! / (n! (n + 1 - k - m)!).
// That is linear in c, so the sum over all a and b needs only the classes of equal counts, and one
// more term w(m, k) for each word.
double expected_pairs(const CountClasses& ends, const CountClasses& starts,
                      std::span<const uint32_t> end_classes,
                      std::span<const uint32_t> start_classes, std::vector<double>& weights) {
  const double n = static_cast<double>(end_classes.size());
  const size_t width = starts.counts.size();
  const std::vector<double> k(starts.counts.begin(), starts.counts.end());
  std::vector<double> w(width, 1 / n);
  weights.resize(ends.counts.size() * width);
  double expected = 0;
  size_t live = width;  // past these w is as good as zero, and would only get slow to multiply
  uint32_t m = 1;
  for (size_t row = 0; row < ends.counts.size(); ++row) {
    for (; m < ends.counts[row] && live > 0; ++m) {
      const double scale = 1 / (n - m), free = n + 1 - m;
      for (size_t j = 0; j < live; ++j) w[j] *= (free - k[j]) * scale;
      while (live > 0 && w[live - 1] < 1e-24) w[--live] = 0;
    }
    double kinds = 0;
    for (size_t j = 0; j < width; ++j) kinds += starts.types[j] * (1 - (n + 1 - m - k[j]) * w[j]);
    expected += ends.types[row] * kinds;
    std::copy(w.begin(), w.end(), weights.begin() + row * width);
  }
  for (size_t i = 0; i < end_classes.size(); ++i) {
    expected -= weights[end_classes[i] * width + start_classes[i]];
  }
  return expected;
}

}  // namespace

// In each round every key writes its index to one slot, the earliest last. A key that then finds an
// equal key in its slot has found its first. The others, about one in eight, go to the next round,
// which hashes anew. Only slots that the round wrote are read, so none is ever cleared.
template <class Settle>
void Matcher::match(std::span<const uint64_t> all, Settle settle) {
  const uint64_t* const keys = all.data();
  size_t n = all.size();
  const auto bits = [&] { return static_cast<int>(std::bit_width(n + n / 2)) + 1; };
  slots_.resize(size_t{1} << bits());
  waiting_.resize(n);
  uint32_t *const slots = slots_.data(), *const waiting = waiting_.data();
  uint64_t multiplier = kGoldenRatio;
  const auto round = [&](auto index_at) {
    const int shift = 64 - bits();
    const uint64_t factor = multiplier | 1;
    for (size_t i = n; i-- > 0;) slots[keys[index_at(i)] * factor >> shift] = index_at(i);
    size_t left = 0;
    for (size_t i = 0; i < n; ++i) {
      const uint32_t index = index_at(i), first = slots[keys[index] * factor >> shift];
      settle(index, first);
      waiting[left] = index;
      left += keys[first] != keys[index];
    }
    n = left;
    multiplier = mix(multiplier + 1, kGoldenRatio);
  };
  round([](size_t i) { return static_cast<uint32_t>(i); });
  while (n > 0) round([waiting](size_t i) { return waiting[i]; });
}

std::span<const uint32_t> Matcher::firsts(std::span<const uint64_t> keys) {
  firsts_.resize(keys.size());
  match(keys, [firsts = firsts_.data()](uint32_t index, uint32_t first) { firsts[index] = first; });
  return firsts_;
}

size_t Matcher::count_distinct(std::span<const uint64_t> keys) {
  size_t distinct = 0;
  match(keys, [&](uint32_t index, uint32_t first) { distinct += index == first; });
  return distinct;
}

// A Bloom filter picks out the keys that may have come before, and a second, of just those, finds
// their earlier places too. Few keys are left to match, and the filters stay in the cache.
size_t Matcher::count_repeats(std::span<uint64_t> keys) {
  static constexpr auto kMasks = [] {
    std::array<uint64_t, 1024> masks{};
    uint64_t random = 1;
    for (uint64_t& mask : masks) {
      while (std::popcount(mask) < 4) mask |= uint64_t{1} << ((random *= kGoldenRatio) >> 58);
    }
    return masks;
  }();
  int shift = 0;
  const auto new_filter = [&](size_t n_words) {
    shift = 63 - static_cast<int>(std::bit_width(n_words / 2));
    filter_.resize(size_t{1} << (64 - shift));
    std::fill(filter_.begin(), filter_.end(), 0);
    return filter_.data();
  };
  doubtful_.resize(keys.size());
  uint64_t *filter = new_filter(keys.size() / 4), *doubtful = doubtful_.data();
  LEXCOUNT_UNROLL
  for (const uint64_t key : keys) {
    const uint64_t mask = kMasks[key % kMasks.size()], seen = filter[key >> shift];
    filter[key >> shift] = seen | mask;
    if ((seen & mask) == mask) *doubtful++ = key;  // repeats come in rows, so this is predicted
  }
  doubtful_.set_end(doubtful);
  if (doubtful_.empty()) return 0;

  filter = new_filter(std::min(doubtful_.size(), keys.size() / 4));
  for (const uint64_t key : doubtful_) filter[key >> shift] |= kMasks[key % kMasks.size()];
  size_t kept = 0;
  LEXCOUNT_UNROLL
  for (const uint64_t key : keys) {
    const uint64_t mask = kMasks[key % kMasks.size()];
    if ((filter[key >> shift] & mask) == mask) keys[kept++] = key;
  }
  return kept - count_distinct(keys.first(kept));
}

Scorer::Scorer(size_t block_bytes) : block_bytes_(block_bytes) {
  if (block_bytes < 4 || block_bytes >> 30) throw std::out_of_range("no such size of a block");
}

std::vector<ScoreSums> Scorer::score(const Strings& strings, std::span<const int64_t> document_ends,
                                     bool resumes, bool continues) {
  strings.check();
  const size_t n_documents = document_ends.empty() ? strings.size() : document_ends.size();
  std::vector<ScoreSums> found;
  size_t string = 0;
  for (size_t document = 0; document < n_documents; ++document) {
    const size_t stop = document_ends.empty() ? document + 1 : document_ends[document];
    if (stop > strings.size()) throw std::out_of_range("documents do not divide the strings");
    for (; string < stop; ++string) {
      static constexpr uint8_t kBetween[] = {'\n'};
      if (std::exchange(has_string_, true) && !(resumes && string == 0)) add_text(kBetween);
      add_text(strings[string]);
    }
    if (continues && document + 1 == n_documents) break;
    add_block(pending_);
    pending_.clear();
    has_string_ = false;
    found.push_back(std::exchange(sums_, {}));
  }
  return found;
}

// A block ends at the first character that begins at or past its size, however the text arrives.
void Scorer::add_text(ByteView text) {
  while (pending_.size() + text.size() > block_bytes_) {
    size_t taken = block_bytes_ - std::min(pending_.size(), block_bytes_);
    const size_t most = std::min(taken + 3, text.size());
    while (taken < most && is_continuation(text[taken])) ++taken;
    pending_.append(text.data(), taken);
    add_block(pending_);
    pending_.clear();
    text = text.subspan(taken);
  }
  pending_.append(text.data(), text.size());
}

void Scorer::add_block(ByteView text) {
  for (auto* buffer : {&symbols_, &starts_, &ends_}) buffer->resize(text.size() + 2);
  const Character* const common = common_characters().data();
  // Each is written at every character, so that nothing branches. What is not wanted goes to the
  // next place, which a later character overwrites. The first word goes to index 1.
  uint64_t *symbol = symbols_.data(), *const starts = starts_.data(), *const ends = ends_.data();
  uint64_t part = 0;
  size_t n_words = 0, extra_bytes = 0;
  unsigned state = 8 * kSpace;
  const auto step = [&](const Character& character) {
    const uint64_t next = character.steps >> state;
    state = next & kStateBits;
    *symbol = character.symbol;
    symbol += (next & kNewSymbol) != 0;
    part = (9 * part & all_if(next & kExtendsPart)) + character.letter;
    n_words += next & kOpensWord;
    starts[n_words + ((next & kPastFirstPart) != 0)] = part;
    ends[n_words + ((next & kPastWord) != 0)] = part;
  };
  for (const uint8_t *p = text.data(), *const end = p + text.size(); p < end;) {
    if (*p < 0x80) [[likely]] {
      step(common[*p++]);
      continue;
    }
    const uint8_t* const begin = p;
    const char32_t c = next_or_replacement(p, end);
    extra_bytes += p - begin - 1;
    step(c < 0x800 ? common[c] : described(c));
  }
  symbols_.set_end(symbol - (n_words > 0 && state == 8 * kSpace));
  sums_.characters += static_cast<int64_t>(text.size() - extra_bytes);
  sums_.words += static_cast<int64_t>(n_words);
  add_repetition(text, text.size() - extra_bytes);
  add_order({starts + 1, n_words}, {ends + 1, n_words});
}

void Scorer::add_repetition(ByteView text, size_t n_characters) {
  // Indentation repeats in anyone's text, so white space counts once, unless there is little else.
  if (2 * symbols_.size() <= n_characters) {
    symbols_.clear();
    for (const uint8_t *p = text.data(), *const end = p + text.size(); p < end;) {
      const char32_t c = next_or_replacement(p, end);
      symbols_.push_back(scrambled(c - U'0' < 10 ? '0' : c));
    }
  }
  if (symbols_.size() < kRun) return;
  // A rolling hash of 64 bits stands for each run, and takes the place of its first symbol.
  uint64_t* const symbols = symbols_.data();
  const size_t n_runs = symbols_.size() - kRun + 1;
  uint64_t hash = 0;
  for (size_t i = 0; i + 1 < kRun; ++i) hash = std::rotl(hash, 1) ^ symbols[i];
  LEXCOUNT_UNROLL
  for (size_t i = 0; i < n_runs; ++i) {
    hash = std::rotl(hash, 1) ^ symbols[i + kRun - 1];
    const uint64_t leaving = std::rotl(symbols[i], kRun - 1);
    symbols[i] = hash;
    hash ^= leaving;
  }
  sums_.runs += static_cast<int64_t>(n_runs);
  sums_.repeated_runs += static_cast<int64_t>(matcher_.count_repeats({symbols, n_runs}));
}

// A pair is the last part of one word and the first part of the next.
void Scorer::add_order(std::span<const uint64_t> starts, std::span<uint64_t> ends) {
  const size_t n = starts.size();
  if (n < 2) return;
  const auto firsts = matcher_.firsts(starts);
  int64_t early = 0, late = 0;
  for (size_t i = 0; i < n / 2; ++i) early += firsts[i] == i;
  for (size_t i = n / 2; i < n; ++i) late += firsts[i] == i;
  sums_.early_types += early;
  sums_.late_types += late;

  const CountClasses by_start = classify(firsts, tally_, class_of_count_, start_classes_);
  const CountClasses by_end =
      classify(matcher_.firsts(ends), tally_, class_of_count_, end_classes_);
  const double expected = expected_pairs(by_end, by_start, end_classes_, start_classes_, weights_);
  sums_.shuffled_pairs += std::llround(expected * ScoreSums::kOnePair);
  for (size_t i = 0; i + 1 < n; ++i) ends[i] = mix(ends[i], kGoldenRatio) ^ starts[i + 1];
  sums_.pairs += ScoreSums::kOnePair * matcher_.count_distinct(ends.first(n - 1));
}

}  // namespace lexcount
