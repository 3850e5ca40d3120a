// Byte-pair merging of short words, many at a time. It is compiled into each kernel.
//
// One word's merges wait on each other's cache misses and end at an unpredictable moment. A round
// that takes one step in each of many words has neither problem, and no branch on the text.
//
// Eight words of about one length stand side by side, each in a lane of a vector, with a row for
// each symbol. A round finds every lane's best pair, and moves the rows below it up by one:
//
//     row 0   t  c        t  c
//     row 1   h  a   ->   he at
//     row 2   e  t        n  s
//     row 3   n  s
#pragma once

#include "bpe/pair_table.hpp"
#include "simd/kernel.hpp"

namespace lexcount {
namespace {

constexpr int kRowBits = 6;
constexpr int32_t kNoMerge = kNoSymbol << kRowBits;
static_assert(kMaxMergedInRounds < 1 << kRowBits);

struct alignas(64) Row {
  uint32_t symbols[kLanes];  // kNoSymbol past a word's end
  uint32_t merges[kLanes];   // what each would make with the next row's, shifted by kRowBits
};

// Pairs to look up, a column for each field. Arithmetic and loads have separate loops, so that the
// first are vectorised and the second overlap their cache misses.
template <size_t kSize>
struct alignas(64) PairQueries {
  uint32_t lefts[kSize], rights[kSize], work[kSize];
  uint64_t slots[kSize];

  // Leaves in `work` what each pair makes, as a Row holds it.
  void answer(const PairTable& table, size_t count) {
    for (size_t i = 0; i < count; ++i) work[i] = pair_bucket(table, lefts[i], rights[i]);
    LEXCOUNT_UNROLL
    for (size_t i = 0; i < count; ++i) work[i] = table.displacements[work[i]];
    for (size_t i = 0; i < count; ++i) work[i] = pair_slot(table, lefts[i], rights[i], work[i]);
    LEXCOUNT_UNROLL
    for (size_t i = 0; i < count; ++i) slots[i] = table.slots[work[i]];
    for (size_t i = 0; i < count; ++i) {
      work[i] = symbol_in_slot(slots[i], lefts[i], rights[i]) << kRowBits;
    }
  }
};

// Eight words in the course of merging. `IntLanes` is an instruction set's vector of eight
// integers.
template <class IntLanes>
struct WordGroup {
  IntLanes best;    // each lane's least merge, with its row in the low bits
  IntLanes places;  // the rows of this round's merges; past all rows in a lane that is done
  Row* rows;
  uint32_t height;  // no word that still merges has more symbols
  uint32_t sizes[kLanes];
  const uint32_t* words;

  // The first word is the longest. There must be room for one row more than it has bytes.
  void start(const PairTable& table, const uint8_t* text, Pieces all) {
    const uint8_t* bytes[kLanes];
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      bytes[lane] = text + all.begins[words[lane]];
      sizes[lane] = all.ends[words[lane]] - all.begins[words[lane]];
    }
    height = sizes[0];
    for (Row* row = rows; row < rows + height; ++row) {
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const uint16_t pair = load<uint16_t>(bytes[lane] + (row - rows));
        row->symbols[lane] = pair & 0xFF;
        row->merges[lane] = table.byte_pairs[pair];
      }
    }
    rows[height] = {};
    const IntLanes ends = IntLanes::load(sizes), one = IntLanes::all(1);
    IntLanes least = IntLanes::all(kNoMerge), at = IntLanes::all(0);
    for (Row* row = rows; row <= rows + height; ++row, at = at + one) {
      const IntLanes merges = IntLanes::load(row->merges).template left<kRowBits>();
      const IntLanes kept = (ends > at + one).choose(merges, IntLanes::all(kNoMerge));
      (ends > at)
          .choose(IntLanes::load(row->symbols), IntLanes::all(kNoSymbol))
          .store(row->symbols);
      kept.store(row->merges);
      least = least.min(kept + at);
    }
    best = least;
  }

  bool is_done() const { return (IntLanes::all(kNoMerge) > best).bits() == 0; }

  // Makes each lane's best merge, and writes the two pairs that this forms.
  void merge(uint32_t* lefts, uint32_t* rights) {
    const IntLanes none = IntLanes::all(kNoSymbol), one = IntLanes::all(1);
    const IntLanes merges = IntLanes::all(kNoMerge) > best, made = best.template right<kRowBits>();
    const IntLanes place =
        merges.choose(best & IntLanes::all((1 << kRowBits) - 1), IntLanes::all(kNoMerge));
    (IntLanes::load(sizes) + merges).store(sizes);  // true is -1

    // Whether the merge lies below this row, below the one above, and below the one above that.
    IntLanes below, below_last = IntLanes::all(-1), below_earlier = below_last;
    IntLanes left = none, right = none, at = IntLanes::all(0), own = IntLanes::load(rows->symbols);
    for (Row *row = rows, *end = rows + height; row < end; ++row, at = at + one) {
      const IntLanes next = IntLanes::load(row[1].symbols);
      below = place > at;
      below.choose(own, below_last.choose(made, next)).store(row->symbols);
      left = below.choose(own, left);
      right = below_earlier.choose(next, right);
      below_earlier = below_last, below_last = below, own = next;
    }
    places = place;
    --height;

    // Where there is no pair, all ask for the same one, which stays in the cache.
    const IntLanes has_left = merges & (none > left), has_right = merges & (none > right);
    has_left.choose(left, none).store(lefts);
    has_left.choose(made, none).store(rights);
    has_right.choose(made, none).store(lefts + kLanes);
    has_right.choose(right, none).store(rights + kLanes);
  }

  // Takes what those two pairs make, and finds each lane's next merge.
  void choose(const uint32_t* answers) {
    const IntLanes with_left = IntLanes::load(answers),
                   with_right = IntLanes::load(answers + kLanes);
    const IntLanes place = places, one = IntLanes::all(1);
    IntLanes least = IntLanes::all(kNoMerge), at = IntLanes::all(0),
             own = IntLanes::load(rows->merges);
    IntLanes below_last = IntLanes::all(-1), below = place > at;
    for (Row *row = rows, *end = rows + height; row < end; ++row) {
      const IntLanes next = IntLanes::load(row[1].merges), below_next = place > at + one;
      const IntLanes merges =
          below_next.choose(own, below.choose(with_left, below_last.choose(with_right, next)));
      merges.store(row->merges);
      least = least.min(merges + at);
      below_last = below, below = below_next, own = next, at = at + one;
    }
    best = least;
  }

  // Writes four symbols at a time, and so reads and writes up to three too many.
  void write(uint32_t lanes, MergedWords& out) const {
    uint32_t size = out.size;
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      for (uint32_t row = 0; row < sizes[lane]; row += 4) {
        for (uint32_t i = row; i < row + 4; ++i) out.symbols[size + i] = rows[i].symbols[lane];
      }
      out.begins[words[lane]] = size;
      out.ends[words[lane]] = size += sizes[lane];
    }
    out.size = size;
  }
};

// Merges the words that `order` names, which come longest first. It has kLanes more entries than
// `count`, which repeat its last.
template <class IntLanes>
void merge_sorted(const PairTable& table, const uint8_t* text, Pieces words, const uint32_t* order,
                  uint32_t count, MergedWords& out) {
  constexpr uint32_t kGroups = 32, kRows = 384;  // these stay in the first-level cache
  Row rows[kRows + kMaxMergedInRounds + 4];
  WordGroup<IntLanes> groups[kGroups], *active[kGroups];
  PairQueries<2 * kLanes * kGroups> pairs;
  for (uint32_t first = 0, next = 0; first < count; first = next) {
    uint32_t started = 0, left = 0;
    for (Row* free = rows; next < count && started < kGroups && free < rows + kRows;
         next += kLanes) {
      WordGroup<IntLanes>& group = *(active[left] = groups + started++);
      group.rows = free, group.words = order + next;
      group.start(table, text, words);
      free += group.height + 1;
      left += !group.is_done();
    }
    while (left > 0) {
      for (uint32_t i = 0; i < left; ++i) {
        active[i]->merge(pairs.lefts + 2 * kLanes * i, pairs.rights + 2 * kLanes * i);
      }
      pairs.answer(table, size_t{2 * kLanes} * left);
      for (uint32_t i = 0; i < left; ++i) active[i]->choose(pairs.work + 2 * kLanes * i);
      const uint32_t before = left;
      left = 0;
      for (uint32_t i = 0; i < before; ++i) left += !(active[left] = active[i])->is_done();
    }
    for (uint32_t i = 0, rest = count - first; i < started; ++i, rest -= kLanes) {
      groups[i].write(rest < kLanes ? rest : kLanes, out);
    }
  }
}

template <class IntLanes>
void merge_in_rounds(const PairTable& shared_table, const uint8_t* text, Pieces words,
                     MergedWords& out) {
  constexpr uint32_t kSortedAtOnce = 2048, kTooLong = kMaxMergedInRounds + 1;
  const PairTable table = shared_table;
  uint32_t order[kSortedAtOnce + kLanes];
  for (size_t first = 0; first < words.count; first += kSortedAtOnce) {
    const size_t last = words.count - first < kSortedAtOnce ? words.count : first + kSortedAtOnce;
    // The longest come first, and those that are passed over come last.
    const auto rank_of = [&](size_t word) {
      const uint32_t size = words.ends[word] - words.begins[word];
      return size < kTooLong ? kMaxMergedInRounds - size : kTooLong;
    };
    uint32_t starts[kTooLong + 2] = {};
    for (size_t word = first; word < last; ++word) ++starts[rank_of(word) + 1];
    for (uint32_t rank = 1; rank <= kTooLong; ++rank) starts[rank] += starts[rank - 1];
    const uint32_t count = starts[kTooLong];
    for (size_t word = first; word < last; ++word) {
      order[starts[rank_of(word)]++] = static_cast<uint32_t>(word);
    }
    if (count == 0) continue;
    for (uint32_t i = 0; i < kLanes; ++i) order[count + i] = order[count - 1];
    merge_sorted<IntLanes>(table, text, words, order, count, out);
  }
}

}  // namespace
}  // namespace lexcount
