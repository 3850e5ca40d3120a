// How the sums of a series of 0 and 1 fluctuate in windows of 2, 4, 8 ... places, within passages.
#pragma once

#include <vector>

#include "order/folds.hpp"
#include "support/strings.hpp"

namespace lexcount {

// A passage of L places has windows up to L / 8, and the number of its window sizes is its class.
// Sums are kept by class, so that a fit can take every window size from the same passages.
constexpr size_t kWindowSizes = 26;
constexpr size_t kWindowsInPassage = 8;

// Each passage's terms are rounded to whole multiples of these, so that any order of adding them
// gives the same sums.
constexpr double kSeriesUnit = 0x1p-16, kVarianceUnit = 0x1p-30;

// Every term is a mean within the passage, about the passage's own mean, times its length.
struct SeriesSums {
  struct Totals {
    int64_t passages, tokens, places, events;
    int64_t weight;    // L p (1 - p), where p is the share of places that hold a 1
    int64_t variance;  // p (1 - p), in kVarianceUnit
  };
  struct Fold {
    int64_t neighbours;                // the covariance of places that are next to each other
    int64_t variance[kWindowSizes];    // of sums over t places, divided by t
    int64_t covariance[kWindowSizes];  // of sums over t / 2 places, t apart, divided by t / 2
  };
  struct Class {
    Totals totals;
    Fold folds[kFolds];
  };
  Class classes[kWindowSizes + 1];
};

// The series has a place for each token, and a 1 where the rank is from `first` to below `last`.
void add_rank_series(const FoldedPassages& passages, size_t shortest, uint32_t first, uint32_t last,
                     SeriesSums& sums);

// Where a letter stands in each type. An entry holds the type's length in characters above bit 24,
// and a bit for each place below. A longer type has the top bit set, and the rest of its entry
// says where in `long_types` its length stands, followed by its bits, 32 to a word.
struct LetterPlaces {
  std::vector<uint32_t> entries, long_types;
};

// `forms` are the letter's spellings in UTF-8. With `spaced`, a space follows each type.
LetterPlaces find_letter(const Strings& types, const Strings& forms, bool spaced);

// The series has a place for each character of the tokens.
void add_letter_series(const FoldedPassages& passages, size_t shortest, Tokens entries,
                       Tokens long_types, SeriesSums& sums);

}  // namespace lexcount
