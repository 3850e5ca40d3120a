// Checks that the rows of saved counts are what every law takes them to be.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace lexcount {

// The groups' rows come one group after another. A fault is a std::invalid_argument.
class RankCheck {
 public:
  struct Group {
    int64_t rows, tokens, tokens_in_rows;  // pruning leaves some tokens out of the rows
  };

  explicit RankCheck(std::vector<Group> groups) : groups_(std::move(groups)) {}

  void add(std::span<const int64_t> counts, std::span<const int64_t> first_positions) {
    require(counts.size() == first_positions.size(), "its columns differ in length");
    Place at = at_;
    for (size_t row = 0; row < counts.size(); ++row) {
      while (at.left.rows == 0) at = next_group(at);
      const int64_t count = counts[row], first = first_positions[row];
      const bool follows = (count < at.count) | ((count == at.count) & (first > at.first));
      require(count > 0 && follows, "the rows are not in rank order");
      require(first >= 0 && first < at.left.tokens, "a first position lies outside the text");
      require(count <= at.left.tokens_in_rows, kWrongSum);
      at.left.rows -= 1, at.left.tokens_in_rows -= count;
      at.count = count, at.first = first;
    }
    at_ = at;
  }

  void finish() {
    while (begun_ < groups_.size()) at_ = next_group(at_);
    require_used_up(at_.left);
  }

 private:
  static constexpr const char* kWrongSum = "the counts do not add up to the total in the metadata";

  struct Place {
    Group left{};                           // what the group's rows have yet to account for
    int64_t count = INT64_MAX, first = -1;  // of its last row
  };

  static void require(bool holds, const char* fault) {
    if (!holds) [[unlikely]] {
      throw std::invalid_argument(fault);
    }
  }
  static void require_used_up(Group left) {
    require(left.rows == 0 && left.tokens_in_rows == 0, kWrongSum);
  }
  Place next_group(Place at) {
    require_used_up(at.left);
    require(begun_ < groups_.size(), "it has more rows than the metadata says");
    return {groups_[begun_++]};
  }

  std::vector<Group> groups_;
  size_t begun_ = 0;
  Place at_;
};

}  // namespace lexcount
