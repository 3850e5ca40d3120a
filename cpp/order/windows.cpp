#include "order/windows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "support/buffer.hpp"

namespace lexcount {
namespace {

// Most counts are small, so most logarithms come from a table.
class Logarithms {
 public:
  Logarithms() {
    for (size_t i = 1; i < table_.size(); ++i) table_[i] = std::log(double(i));
  }
  double operator()(int64_t value) const {
    return value < int64_t(table_.size()) ? table_[size_t(value)] : std::log(double(value));
  }

 private:
  std::array<double, 2048> table_{};
};

const Logarithms kLog;

// Adds types to a line, given each one's uses and the sum of its squared counts over m windows.
class LineMaker {
 public:
  explicit LineMaker(int64_t m = 2) : m_(m) {}

  void add(int64_t uses, int64_t squares, double types = 1) {
    const int64_t spread = m_ * squares - uses * uses;  // m (m - 1) times the variance
    if (spread <= 0) return;
    const double x = kLog(uses), y = kLog(spread);
    n_ += types, x_ += types * x, y_ += types * y, xx_ += types * x * x, xy_ += types * x * y;
    yy_ += types * y * y;
  }

  // The divisors were left out until now, since they only shift the logarithms.
  LineSums sums() const {
    if (n_ == 0) return {};
    const double x = x_ - n_ * kLog(m_), y = (y_ - n_ * (kLog(m_) + kLog(m_ - 1))) / 2;
    return {n_, x, y, xx_ - x_ * x_ / n_, (xy_ - x_ * y_ / n_) / 2, (yy_ - y_ * y_ / n_) / 4};
  }

 private:
  int64_t m_;
  double n_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

// Gives a passage's types small numbers, so that no table grows with the corpus's vocabulary. A
// common type keeps its rank, and the others are numbered on from there through a hash table.
class Slots {
 public:
  explicit Slots(uint32_t common) : common_(common) {}

  // Returns a bound on the slots.
  size_t assign(Tokens tokens) {
    slots_.resize(tokens.size());
    rare_.resize(tokens.size() + 1);
    std::ranges::copy(tokens, slots_.data());
    const uint32_t common = common_;
    uint32_t *rare = rare_.data(), n_rare = 0;
    for (uint32_t i = 0; i < tokens.size(); ++i) {
      rare[n_rare] = i;
      n_rare += tokens[i] >= common;
    }
    // A sparse table spares the branches of probing, while it is small enough for the cache.
    const int bits = std::bit_width(size_t{n_rare} * (n_rare < 4096 ? 4 : 1) + n_rare / 4 + 1);
    table_.assign(size_t{1} << bits, Entry{});
    uint32_t next = common;
    for (const uint32_t i : Tokens(rare, n_rare)) {
      const uint32_t rank = tokens[i];
      size_t at = (rank * kGoldenRatio) >> (64 - bits);
      while (std::min(table_[at].rank, table_[at].rank ^ rank) != 0) {  // taken, and by another
        at = (at + 1) & (table_.size() - 1);
      }
      const uint32_t fresh = table_[at].rank == 0;
      table_[at] = {rank, table_[at].slot | (next & (0 - fresh))};
      slots_[i] = table_[at].slot;
      next += fresh;
    }
    return next;
  }

  const uint32_t* data() const { return slots_.data(); }

 private:
  struct Entry {
    uint32_t rank = 0, slot = 0;
  };
  uint32_t common_;
  Buffer<uint32_t> slots_, rare_;
  std::vector<Entry> table_;
};

class WindowCounter {
 public:
  explicit WindowCounter(uint32_t common) : slots_(common) {}

  // Returns the number of types.
  size_t measure(Tokens tokens, size_t window, bool cut, LineSums* lines) {
    const size_t slots = slots_.assign(tokens), m = window ? tokens.size() / window : 0;
    if (tallies_.size() < slots) tallies_.resize(slots);
    touched_.resize(tokens.size() + 1);
    if (cut && m >= kFolds) return measure_halves(tokens.size(), window, m, lines);
    const size_t types = note_rest(m * window, tokens.size(), count(0, m, window));
    // Half of the types are used once, and those are added together.
    size_t once = 0, repeated = 0;
    kept_.resize(types + 1);
    for (const uint32_t slot : Tokens(touched_.data(), types)) {
      const Tally tally = kept_[repeated] = std::exchange(tallies_[slot], {});
      once += tally.uses == 1;
      repeated += tally.uses > 1;
    }
    if (m < 2) return types;
    LineMaker line{int64_t(m)};
    line.add(1, 1, double(once));
    for (const Tally& tally : std::span(kept_.data(), repeated))
      line.add(tally.uses, tally.squares());
    lines[0] = line.sums();
    return types;
  }

 private:
  struct Tally {
    uint32_t mark = 0;  // the start of the window of its last use, plus its count there
    uint32_t uses = 0;
    int64_t pairs = 0;  // of uses that share a window

    int64_t squares() const { return 2 * pairs + uses; }
  };
  struct Share {  // of one type in one fold
    int64_t squares;
    uint32_t uses, fold, earlier;
  };

  // Counts windows `first` to `last`, and returns how many slots it put in `touched_`. A count
  // cannot exceed its window's length, so no mark from an earlier window exceeds this one's start.
  size_t count(size_t first, size_t last, size_t window) {
    const uint32_t* slots = slots_.data();
    uint32_t* touched = touched_.data();
    Tally* tallies = tallies_.data();
    size_t types = 0;
    for (size_t start = first * window; start < last * window; start += window) {
      for (const uint32_t slot : Tokens(slots + start, window)) {
        Tally& tally = tallies[slot];
        const uint32_t mark = std::max(tally.mark, uint32_t(start)), uses = tally.uses;
        tally.mark = mark + 1;
        tally.pairs += mark - uint32_t(start);
        tally.uses = uses + 1;
        touched[types] = slot;
        types += uses == 0;
      }
    }
    return types;
  }

  size_t note_rest(size_t from, size_t to, size_t types) {
    uint32_t* touched = touched_.data();
    for (const uint32_t slot : Tokens(slots_.data() + from, to - from)) {
      touched[types] = slot;
      types += std::exchange(tallies_[slot].mark, 1) == 0;
    }
    return types;
  }

  size_t measure_halves(size_t length, size_t window, size_t m, LineSums* lines) {
    std::vector<Share> shares(1);  // each type's are chained from `latest`, and 0 ends a chain
    std::vector<uint32_t> latest(tallies_.size()), types;
    std::array<int64_t, kFolds> sizes;
    for (uint32_t fold = 0; fold < kFolds; ++fold) {
      const size_t first = fold * m / kFolds, last = (fold + 1) * m / kFolds;
      size_t found = count(first, last, window);
      if (last == m) found = note_rest(m * window, length, found);
      for (const uint32_t slot : Tokens(touched_.data(), found)) {
        const Tally tally = std::exchange(tallies_[slot], {});
        if (latest[slot] == 0) types.push_back(slot);
        shares.push_back({tally.squares(), tally.uses, fold, latest[slot]});
        latest[slot] = uint32_t(shares.size() - 1);
      }
      sizes[fold] = int64_t(last - first);
    }
    std::array<LineMaker, kSubsets> makers;
    std::ranges::transform(by_subset(sizes), makers.begin(),
                           [](int64_t n) { return LineMaker(n); });
    std::array<int64_t, kFolds> once{};
    for (const uint32_t slot : types) {
      if (const Share& only = shares[latest[slot]]; only.uses == 1 && only.earlier == 0) {
        ++once[only.fold];
        continue;
      }
      std::array<int64_t, kFolds> uses{}, squares{};
      for (uint32_t at = latest[slot]; at != 0; at = shares[at].earlier) {
        uses[shares[at].fold] = shares[at].uses, squares[shares[at].fold] = shares[at].squares;
      }
      const auto subset_uses = by_subset(uses), subset_squares = by_subset(squares);
      for (size_t s = 0; s < kSubsets; ++s) makers[s].add(subset_uses[s], subset_squares[s]);
    }
    const auto subset_once = by_subset(once);
    for (size_t s = 0; s < kSubsets; ++s) {
      makers[s].add(1, 1, double(subset_once[s]));
      lines[s] = makers[s].sums();
    }
    return types.size();
  }

  // The halves are the rows of a Hadamard matrix, so its fast transform gives their differences.
  static std::array<int64_t, kSubsets> by_subset(std::array<int64_t, kFolds> v) {
    for (size_t step = 1; step < kFolds; step *= 2) {
      for (size_t from = 0; from < kFolds; from += 2 * step) {
        for (size_t i = from; i < from + step; ++i) {
          const int64_t a = v[i], b = v[i + step];
          v[i] = a + b, v[i + step] = a - b;
        }
      }
    }
    std::array<int64_t, kSubsets> sums{v[0]};
    for (size_t i = 1; i < kFolds; ++i) {
      sums[2 * i - 1] = (v[0] + v[i]) >> 1, sums[2 * i] = (v[0] - v[i]) >> 1;
    }
    return sums;
  }

  Slots slots_;
  Buffer<Tally> tallies_, kept_;
  Buffer<uint32_t> touched_;
};

}  // namespace

void measure_windows(const FoldedPassages& passages, std::span<const int64_t> windows,
                     WindowResults results) {
  // A small batch clears a small table.
  WindowCounter counter(uint32_t(std::clamp<size_t>(passages.ranks.size(), 1, 1 << 16)));
  for (size_t i = 0; i < passages.size(); ++i) {
    const bool cut = passages.parts(i) > 1;
    if (windows[i] >= 0) {
      results.types[i] =
          int64_t(counter.measure(passages[i], size_t(windows[i]), cut, results.lines));
    }
    results.lines += cut ? kSubsets : 1;
  }
}

}  // namespace lexcount
