// One condition on a field, such as year >= 2020, tested on values as they are spelt.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lexcount {

// A number as it is written. No float is made of it, so ids of any length compare exactly.
struct Decimal {
  int sign = 0;
  int64_t exponent = 0;     // the number is 0.digits times ten to this
  std::string_view digits;  // from the first that is not 0 to the last; the point may be among them

  static std::optional<Decimal> parse(std::string_view text);
  int compare(const Decimal& other) const;
};

class Condition {
 public:
  enum class Verdict { kFails, kHolds, kIncomparable };

  // `relation` is =, !=, <, <=, > or >=. A quoted value is text even if it looks like a number.
  Condition(std::string_view relation, std::string value, bool quoted);
  Condition(const Condition&) = delete;  // `number_` points into `value_`

  // != is tested as =, and is the opposite of that over all of a row's values.
  bool negated() const { return negated_; }

  // An empty `value` stands for none. Order is between two numbers or two texts, never a mix.
  Verdict test(std::string_view value) const;

 private:
  bool equals(std::string_view value) const;

  const std::string value_;
  const bool quoted_, negated_, below_, equal_, above_, is_truth_;
  const std::optional<Decimal> number_;
};

}  // namespace lexcount
