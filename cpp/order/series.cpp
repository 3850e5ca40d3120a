#include "order/series.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/buffer.hpp"

namespace lexcount {
namespace {

constexpr uint32_t kShortType = 24, kLongType = 1u << 31;

int64_t in_units(double value, double unit) {
  return int64_t(value * (1 / unit) + (value < 0 ? -0.5 : 0.5));
}

// The sums of c[i] c[i], c[i] c[i + 1] and c[i] c[i + 2].
struct Products {
  int64_t same = 0, next = 0, second = 0;
};

// Narrow sums fill the most lanes of a vector. `kRun` cells cannot overflow a Sum.
template <class Sum, size_t kRun, class Cell>
Products products_in_runs(const Cell* cells, size_t size) {
  Products total;
  for (size_t from = 0; from < size; from += kRun) {
    Sum same = 0, next = 0, second = 0;
    for (size_t i = from, to = std::min(size, from + kRun); i < to; ++i) {
      if constexpr (sizeof(Cell) == 1) {
        same += cells[i], next += cells[i] & cells[i + 1], second += cells[i] & cells[i + 2];
      } else {
        const Sum cell = cells[i];
        same += cell * cell, next += cell * cells[i + 1], second += cell * cells[i + 2];
      }
    }
    total.same += same, total.next += next, total.second += second;
  }
  return total;
}

Products products(const uint8_t* c, size_t n) { return products_in_runs<uint8_t, 240>(c, n); }
Products products(const int16_t* c, size_t n) { return products_in_runs<int32_t, 1 << 16>(c, n); }
Products products(const int32_t* c, size_t n) { return products_in_runs<int64_t, 1 << 30>(c, n); }

template <class From, class To>
void add_pairs(const From* __restrict from, size_t pairs, To* __restrict to) {
  for (size_t i = 0; i < pairs; ++i) {
    if constexpr (sizeof(From) == 1) {
      const auto pair = load<uint16_t>(from + 2 * i);
      to[i] = To((pair & 1) + (pair >> 8));
    } else {
      to[i] = To(from[2 * i] + from[2 * i + 1]);
    }
  }
}

// Cells are sums over 1, 2, 4 ... places, and a window is two neighbouring cells, so windows
// overlap by half. Each size of cell comes from the last, in half the time.
class Fluctuations {
 public:
  explicit Fluctuations(SeriesSums& sums) : sums_(sums) {}

  // `series` must have room for one more place.
  void add(const FoldedPassages& passages, size_t i, uint8_t* series, size_t places,
           size_t events) {
    if (events == 0 || events == places || places < 2 * kWindowsInPassage) return;
    const size_t sizes =
        std::min(size_t(std::bit_width(places / kWindowsInPassage)) - 1, kWindowSizes);
    SeriesSums::Class& sums = sums_.classes[sizes];
    length_ = double(places), share_ = double(events) / length_, total_ = int64_t(events);
    parts_ = passages.parts(i), folds_ = sums.folds + passages.fold(i, 0);
    sums.totals.passages += 1;
    sums.totals.tokens += int64_t(passages[i].size());
    sums.totals.places += int64_t(places);
    sums.totals.events += int64_t(events);
    sums.totals.weight += in_units(length_ * share_ * (1 - share_), kSeriesUnit);
    sums.totals.variance += in_units(share_ * (1 - share_), kVarianceUnit);

    narrow_.resize(places + kNarrowSizes);
    wide_.resize((places >> (kNarrowSizes - 1)) + kWindowSizes);
    int16_t* narrow = narrow_.data();
    int32_t* wide = wide_.data();
    add_size(series, places, 0, narrow);
    for (size_t level = 1; level < sizes; ++level) {
      const size_t n = places >> level;
      if (level + 1 < kNarrowSizes) {
        add_size(narrow, n, level, narrow + n + 1);
        narrow += n + 1;
      } else if (level + 1 == kNarrowSizes) {
        add_size(narrow, n, level, wide);
      } else {
        add_size(wide, n, level, wide + n + 1);
        wide += n + 1;
      }
    }
  }

 private:
  static constexpr size_t kNarrowSizes = 8;  // cells of up to 128 places are multiplied in 16 bits

  template <class Cell, class Next>
  void add_size(Cell* cells, size_t n, size_t level, Next* next) {
    cells[n] = 0;
    const double width = double(size_t{1} << level), mean = share_ * width;
    const double per_window = length_ / (double(n - 1) * width);
    const double per_pair = length_ / (double(n - 2) * width);
    for (size_t part = 0, from = 0; part < parts_; ++part) {
      // The windows and the pairs that begin at cells `from` to `to`. The last cell has no pair.
      const size_t to = parts_ == 1 ? n - 1 : (part + 1) * (n - 1) / kFolds;
      if (to == from) continue;
      const Products p = products(cells + from, to - from);
      int64_t firsts = total_ - cells[to];
      if (parts_ > 1) {
        firsts = 0;
        for (size_t i = from; i < to; ++i) firsts += cells[i];
      }
      const int64_t head = cells[from], tail = cells[to], unpaired = to == n - 1;
      const double count = double(to - from), both = double(2 * firsts - head + tail);
      const double squares = double(2 * (p.same + p.next) - head * head + tail * tail);
      const double paired =
          both - double(cells[from + 1] - cells[to + 1] + unpaired * cells[n - 2]);
      SeriesSums::Fold& fold = folds_[part];
      fold.variance[level] +=
          in_units((squares - 4 * mean * (both - count * mean)) * per_window / 2, kSeriesUnit);
      fold.covariance[level] += in_units(
          (double(p.second) - mean * (paired - (count - double(unpaired)) * mean)) * per_pair,
          kSeriesUnit);
      if (level == 0) {
        fold.neighbours +=
            in_units((double(p.next) - mean * (both - count * mean)) * per_window, kSeriesUnit);
      }
      from = to;
    }
    add_pairs(cells, n / 2, next);
    if (n % 2) total_ -= cells[n - 1];
  }

  SeriesSums& sums_;
  Buffer<int16_t> narrow_;
  Buffer<int32_t> wide_;
  double length_ = 0, share_ = 0;
  int64_t total_ = 0;  // of the cells of the size at hand
  size_t parts_ = 1;
  SeriesSums::Fold* folds_ = nullptr;
};

size_t count_events(const uint8_t* series, size_t places) {
  size_t events = 0;
  for (size_t from = 0; from < places; from += 240) {
    uint8_t run = 0;
    for (size_t i = from, to = std::min(places, from + 240); i < to; ++i) run += series[i];
    events += run;
  }
  return events;
}

// Byte j of entry b is bit j of b.
constexpr std::array<uint64_t, 256> kBitsAsBytes = [] {
  std::array<uint64_t, 256> spread{};
  for (uint64_t bits = 0; bits < 256; ++bits) {
    for (int j = 0; j < 8; ++j) spread[bits] |= (bits >> j & 1) << 8 * j;
  }
  return spread;
}();

// Fills `series` and returns its length. Each token writes 16 places, however few it has,
// and the next token overwrites those that were too many.
size_t spell(Tokens tokens, Tokens entries, Tokens long_types, Buffer<uint8_t>& series) {
  constexpr size_t kRun = 1024;
  size_t places = 0;
  for (size_t from = 0; from < tokens.size(); from += kRun) {
    const Tokens run = tokens.subspan(from, std::min(kRun, tokens.size() - from));
    uint32_t found[kRun];  // all look-ups come first, so that their cache misses overlap
    for (size_t i = 0; i < run.size(); ++i) {
      found[i] = entries[std::min<size_t>(run[i], entries.size() - 1)];
    }
    series.resize(places + kRun * kShortType);
    uint8_t* out = series.data();
    for (const uint32_t entry : Tokens(found, run.size())) {
      if (entry & kLongType) [[unlikely]] {
        const size_t at = entry - kLongType;
        if (at >= long_types.size() ||
            (size_t{long_types[at]} + 31) / 32 >= long_types.size() - at) {
          throw std::out_of_range("a long type lies outside its table");
        }
        series.resize(places + long_types[at] + kRun * kShortType);
        out = series.data();
        for (size_t place = 0; place < long_types[at]; place += 8) {
          const uint32_t bits = long_types[at + 1 + place / 32] >> place % 32;
          std::memcpy(out + places + place, &kBitsAsBytes[bits & 255], 8);
        }
        places += long_types[at];
        continue;
      }
      const uint64_t first[2] = {kBitsAsBytes[entry & 255], kBitsAsBytes[entry >> 8 & 255]};
      std::memcpy(out + places, first, sizeof first);
      if (entry >> kShortType > sizeof first) [[unlikely]] {
        std::memcpy(out + places + sizeof first, &kBitsAsBytes[entry >> 16 & 255], 8);
      }
      places += entry >> kShortType;
    }
  }
  return places;
}

}  // namespace

void add_rank_series(const FoldedPassages& passages, size_t shortest, uint32_t first, uint32_t last,
                     SeriesSums& sums) {
  Fluctuations fluctuations(sums);
  Buffer<uint8_t> buffer;
  for (size_t i = 0; i < passages.size(); ++i) {
    const Tokens tokens = passages[i];
    if (tokens.size() < shortest) continue;
    buffer.resize(tokens.size() + 1);
    uint8_t* __restrict series = buffer.data();
    for (size_t j = 0; j < tokens.size(); ++j) series[j] = tokens[j] - first < last - first;
    fluctuations.add(passages, i, series, tokens.size(), count_events(series, tokens.size()));
  }
}

LetterPlaces find_letter(const Strings& types, const Strings& forms, bool spaced) {
  LetterPlaces found;
  found.entries.reserve(types.size());
  bool begins_a_form[256] = {};
  for (size_t f = 0; f < forms.size(); ++f) {
    if (!forms[f].empty()) begins_a_form[forms[f][0]] = true;
  }
  // Calls `mark` with the place of each of the letter's uses, and returns the number of places.
  const auto scan = [&](ByteView type, auto mark) {
    size_t places = 0;
    for (size_t at = 0; at < type.size(); ++at) {
      for (size_t f = 0; begins_a_form[type[at]] && f < forms.size(); ++f) {
        const ByteView rest = type.subspan(at), form = forms[f];
        if (std::ranges::mismatch(form, rest).in1 == form.end()) mark(places);
      }
      places += (type[at] & 0xC0) != 0x80;  // a character belongs to the token that it begins in
    }
    return places + spaced;
  };
  for (size_t i = 0; i < types.size(); ++i) {
    uint32_t bits = 0;
    const size_t places = scan(types[i], [&](size_t place) { bits |= 1u << place % 32; });
    if (places <= kShortType) {
      found.entries.push_back(uint32_t(places) << kShortType | bits);
      continue;
    }
    const size_t at = found.long_types.size();
    if (at + places / 32 >= kLongType || places >= kLongType)
      throw std::length_error("too many long types");
    found.entries.push_back(kLongType + uint32_t(at));
    found.long_types.resize(at + 1 + (places + 31) / 32);
    found.long_types[at] = uint32_t(places);
    scan(types[i],
         [&](size_t place) { found.long_types[at + 1 + place / 32] |= 1u << place % 32; });
  }
  return found;
}

void add_letter_series(const FoldedPassages& passages, size_t shortest, Tokens entries,
                       Tokens long_types, SeriesSums& sums) {
  Fluctuations fluctuations(sums);
  Buffer<uint8_t> series;
  for (size_t i = 0; i < passages.size() && !entries.empty(); ++i) {
    if (passages[i].size() < shortest) continue;
    const size_t places = spell(passages[i], entries, long_types, series);
    fluctuations.add(passages, i, series.data(), places, count_events(series.data(), places));
  }
}

}  // namespace lexcount
