// Leaves rare types out of a table, and tallies them so that the spectrum stays that of all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace lexcount {

// Each thread has a copy, which must be shown only whole counts. A copy cannot know what the others
// have seen, so together they keep each group's `top` rows and some more, which the caller cuts.
class Pruning {
 public:
  static constexpr uint64_t kAll = ~uint64_t{0};

  explicit Pruning(uint64_t min_count = 1, uint64_t top = kAll)
      : first_bar_(top ? Rank{~min_count, kAll} : Rank{}),
        top_(top),
        idle_(min_count <= 1 && top == kAll) {}

  bool idle() const { return idle_; }

  bool keeps(uint32_t group, uint64_t count, uint64_t first_position) {
    if (group < groups_.size()) {  // most rows end here
      Group& own = groups_[group];
      if (~count > own.bar.first && count < own.rare.size()) return ++own.rare[count], false;
    }
    return judge(group, count, first_position);
  }

  // Appends (group, count, types left out) for each such pair.
  void report(std::vector<int64_t>& out) const {
    for (size_t group = 0; group < groups_.size(); ++group) {
      const auto add = [&](uint64_t count, uint64_t types) {
        if (types > 0) out.insert(out.end(), {int64_t(group), int64_t(count), int64_t(types)});
      };
      const Group& own = groups_[group];
      for (size_t count = 0; count < own.rare.size(); ++count) add(count, own.rare[count]);
      for (const auto& [count, types] : own.common) add(count, types);
    }
  }

 private:
  static constexpr uint64_t kRare = 1024;

  using Rank = std::pair<uint64_t, uint64_t>;  // the count's complement, and the first position
  struct Group {
    Rank bar;                // which a row must beat
    std::vector<Rank> best;  // a heap with the worst on top
    std::vector<uint64_t> rare;
    std::map<uint64_t, uint64_t> common;
  };

  bool judge(uint32_t group, uint64_t count, uint64_t first_position) {
    if (group >= groups_.size()) groups_.resize(group + size_t{1}, Group{first_bar_, {}, {}, {}});
    Group& own = groups_[group];
    if (~count <= own.bar.first && Rank{~count, first_position} < own.bar) {
      if (top_ != kAll) enter(own, {~count, first_position});
      return true;
    }
    if (count >= own.rare.size() && count < kRare) own.rare.resize(count + 1);
    ++(count < kRare ? own.rare[count] : own.common[count]);
    return false;
  }

  void enter(Group& group, Rank rank) const {
    std::vector<Rank>& best = group.best;
    if (best.size() == top_) {
      std::pop_heap(best.begin(), best.end());
      best.pop_back();
    }
    best.push_back(rank);
    std::push_heap(best.begin(), best.end());
    if (best.size() == top_) group.bar = best.front();
  }

  Rank first_bar_;
  uint64_t top_;
  bool idle_;
  std::vector<Group> groups_;
};

}  // namespace lexcount
