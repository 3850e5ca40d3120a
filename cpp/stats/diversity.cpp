#include "stats/diversity.hpp"

#include <algorithm>
#include <vector>

namespace lexcount {
namespace {

std::vector<std::size_t> zero_for_each_type(std::span<const std::uint32_t> tokens) {
  return std::vector<std::size_t>(tokens.empty() ? 0 : std::size_t{std::ranges::max(tokens)} + 1);
}

}  // namespace

double moving_type_token_ratio(std::span<const std::uint32_t> tokens, std::size_t window) {
  auto inside = zero_for_each_type(tokens);
  std::size_t types = 0, total = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    types += inside[tokens[i]]++ == 0;
    if (i + 1 < window) continue;
    total += types;
    types -= --inside[tokens[i + 1 - window]] == 0;
  }
  return static_cast<double>(total) / static_cast<double>(window * (tokens.size() - window + 1));
}

double count_factors(std::span<const std::uint32_t> tokens, double threshold, bool backwards) {
  auto last_run = zero_for_each_type(tokens);
  std::size_t run = 1;
  double types = 0, length = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    std::size_t& seen_in = last_run[tokens[backwards ? tokens.size() - 1 - i : i]];
    types += seen_in != run;
    seen_in = run;
    if (types / ++length <= threshold) {
      ++run;
      types = length = 0;
    }
  }
  const double partial = length > 0 ? (1 - types / length) / (1 - threshold) : 0;
  return static_cast<double>(run - 1) + partial;
}

}  // namespace lexcount
