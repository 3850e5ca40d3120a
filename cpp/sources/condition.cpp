#include "sources/condition.hpp"

#include <algorithm>
#include <utility>

namespace lexcount {
namespace {

constexpr int64_t kHugeExponent = int64_t{1} << 50;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return (x | 0x20) == (y | 0x20); });
}

// How R, pandas and spreadsheets spell a number that is missing.
bool is_missing_number(std::string_view text) {
  for (const char* spelling : {"na", "nan", "n/a", "#n/a", "null", "none", "\\n"}) {
    if (same_but_for_case(text, spelling)) return true;
  }
  return false;
}

int take_sign(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0 || text.starts_with('+')) text.remove_prefix(1);
  return sign;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const int sign = take_sign(text);
  size_t end = 0, point = text.npos, first = text.npos, last = 0;
  for (; end < text.size(); ++end) {
    if (text[end] == '.' && point == text.npos) {
      point = end;
    } else if (!is_digit(text[end])) {
      break;
    } else if (text[end] != '0') {
      first = std::min(first, end), last = end;
    }
  }
  if (end == (point != text.npos)) {
    if (text != "Infinity" && text != "inf" && text != "Inf") return std::nullopt;
    return Decimal{sign, 100 * kHugeExponent, "1"};
  }
  int64_t power = 0;
  if (end < text.size()) {
    if ((text[end] | 0x20) != 'e') return std::nullopt;
    std::string_view rest = text.substr(end + 1);
    const int power_sign = take_sign(rest);
    if (rest.empty() || !std::ranges::all_of(rest, is_digit)) return std::nullopt;
    for (const char digit : rest) power = std::min(10 * power + (digit - '0'), kHugeExponent);
    power *= power_sign;
  }
  if (first == text.npos) return Decimal{};
  point = std::min(point, end);
  const int64_t places = int64_t(point) - int64_t(first) + (first > point);
  return Decimal{sign, power + places, text.substr(first, last + 1 - first)};
}

int Decimal::compare(const Decimal& other) const {
  if (sign != other.sign) return sign - other.sign;
  if (exponent != other.exponent) return exponent < other.exponent ? -sign : sign;
  size_t i = 0, j = 0;
  for (; i < digits.size() && j < other.digits.size(); ++i, ++j) {
    i += digits[i] == '.', j += other.digits[j] == '.';
    if (digits[i] != other.digits[j]) return sign * (digits[i] - other.digits[j]);
  }
  return sign * ((i < digits.size()) - (j < other.digits.size()));
}

Condition::Condition(std::string_view relation, std::string value, bool quoted)
    : value_(std::move(value)),
      quoted_(quoted),
      negated_(relation == "!="),
      below_(relation.starts_with('<')),
      equal_(relation.ends_with('=')),
      above_(relation.starts_with('>')),
      is_truth_(!quoted &&
                (same_but_for_case(value_, "true") || same_but_for_case(value_, "false"))),
      number_(quoted ? std::nullopt : Decimal::parse(value_)) {}

bool Condition::equals(std::string_view value) const {
  if (value == value_) return true;
  if (!number_) return is_truth_ && same_but_for_case(value, value_);
  const std::optional<Decimal> number = Decimal::parse(value);
  return number && number->compare(*number_) == 0;
}

Condition::Verdict Condition::test(std::string_view value) const {
  if (!below_ && !above_) return equals(value) ? Verdict::kHolds : Verdict::kFails;
  if (value.empty()) return Verdict::kFails;
  const std::optional<Decimal> number = quoted_ ? std::nullopt : Decimal::parse(value);
  if (number.has_value() != number_.has_value()) {
    return is_missing_number(value) ? Verdict::kFails : Verdict::kIncomparable;
  }
  const int order = number ? number->compare(*number_) : value.compare(value_);
  return (order < 0 ? below_ : order > 0 ? above_ : equal_) ? Verdict::kHolds : Verdict::kFails;
}

}  // namespace lexcount
