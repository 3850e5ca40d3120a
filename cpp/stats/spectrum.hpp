// A sample known only by its spectrum: how many types were seen once, twice, and so on.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace lexcount {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

// types[i] types were seen k[i] times each, by rising k. An entry may have no types.
struct SpectrumView {
  std::span<const double> k, types;
  size_t size() const { return k.size(); }
};

struct Spectrum {
  std::vector<double> k, types;

  operator SpectrumView() const { return {k, types}; }
  void clear() {
    k.clear();
    types.clear();
  }
  // Counts must not fall from one call to the next.
  void add(double count, double n_types) {
    if (n_types <= 0) return;
    if (!k.empty() && k.back() == count) {
      types.back() += n_types;
    } else {
      k.push_back(count);
      types.push_back(n_types);
    }
  }
};

// Gathers counts in any order. Small ones are tallied, and only the few large ones are sorted.
class SpectrumBuilder {
 public:
  explicit SpectrumBuilder(size_t tallied_below) : tally_(tallied_below) {}
  double* tally() { return tally_.data(); }
  void add(double count, double n_types = 1) {
    if (count < static_cast<double>(tally_.size())) {
      tally_[static_cast<size_t>(count)] += n_types;
    } else {
      large_.push_back({count, n_types});
    }
  }
  // Leaves out the count 0, and leaves the builder empty.
  void move_to(Spectrum& spectrum);

 private:
  std::vector<double> tally_;
  std::vector<std::array<double, 2>> large_;
};

// ln x and ln x! are looked up for the small whole numbers that most counts and ranks are.
struct LogTables {
  static constexpr int kSize = 2048;
  double plain[kSize], factorial[kSize];

  LogTables();
  static bool hold(double x) { return x >= 0 && x < kSize && static_cast<int>(x) == x; }
};
extern const LogTables kLogs;

inline double quick_log(double x) {
  return LogTables::hold(x) ? kLogs.plain[static_cast<int>(x)] : std::log(x);
}
double log_factorial(double x);

// The share of tokens in the commonest ranks[i] types. The ranks must rise.
void share_of_top(SpectrumView spectrum, std::span<const double> ranks, double* shares);

struct Rarefied {
  double mean, deviation;
};

// The number of types in `drawn` of `units` units (tokens, or documents), drawn without
// replacement, where a type of count k lies in k units. The mean is exact. The deviation is for
// tokens: that of types drawn apart, less what fixing the total removes.
Rarefied rarefy(SpectrumView spectrum, double units, double drawn);

}  // namespace lexcount
