#include "merge/placement.hpp"

#include <algorithm>
#include <tuple>

#include "merge/combiner.hpp"

namespace lexcount {

constexpr unsigned kPositionBits = 26;
constexpr size_t kGroupsInCache = 1024;

size_t Placement::add_up_batches() {
  std::sort(batches_.begin(), batches_.end(), [](const Batch& a, const Batch& b) {
    return std::tie(a.group, a.place) < std::tie(b.group, b.place);
  });
  uint64_t total = 0;
  for (size_t i = 0; i < batches_.size(); ++i) {
    if (batches_[i].group >= group_starts_.size()) {
      group_starts_.resize(batches_[i].group + size_t{1}, i);
      total = 0;
    }
    total += std::exchange(batches_[i].start, total);
    while (total >> position_shift_ >> kPositionBits) ++position_shift_;
  }
  group_starts_.push_back(batches_.size());
  return group_starts_.size() - 1;
}

void Placement::choose_ranges(std::vector<uint64_t> sample, size_t count) {
  std::sort(sample.begin(), sample.end());
  for (size_t i = 1; i < count; ++i) splitters_.push_back(sample[i * sample.size() / count]);
}

// A record's batch is usually a subtraction away from that of the record before.
uint64_t Placement::position_of(const Record& record, size_t& batch) const {
  const Position& first = record.tally.first;
  const size_t begin = group_starts_.at(record.group),
               end = group_starts_.at(record.group + size_t{1});
  if (batch < begin || batch >= end) batch = begin;
  batch += first.place.batch - batches_.at(batch).place.batch;
  if (batch < begin || batch >= end || batches_[batch].place != first.place) {
    const auto earlier = [&](const Batch& other) { return other.place < first.place; };
    const Batch* const all = batches_.data();
    batch = static_cast<size_t>(std::partition_point(all + begin, all + end, earlier) - all);
  }
  return batches_.at(batch).start + first.offset;
}

// One word that never falls as the rank does, and that tells most ranks apart.
uint64_t Placement::coarse_rank(const Record& row, uint64_t position) const {
  constexpr uint64_t kGroups = 1 << 24, kCounts = 1 << 14;
  if (row.group >= kGroups) return ~uint64_t{0};
  const uint64_t within =
      (kCounts - row.tally.count) << kPositionBits | position >> position_shift_;
  return uint64_t{row.group} << 40 | (row.tally.count - 1 < kCounts - 1 ? within : 0);
}

// Resolves the rows' positions and finds their ranges. The binary searches go in step, since one
// alone would wait on every load or mispredict every other branch.
void Placement::place(std::span<Record> rows, uint32_t* range_of) const {
  uint64_t ranks[Combiner::kBatch];
  size_t batch = 0;
  if (group_starts_.size() > kGroupsInCache) {
    for (const Record& row : rows) prefetch(&group_starts_.at(row.group));
    for (const Record& row : rows) prefetch(batches_.data() + group_starts_[row.group]);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t position = position_of(rows[i], batch);
    rows[i].tally.first = {{}, position};
    ranks[i] = coarse_rank(rows[i], position);
    range_of[i] = 0;
  }
  for (auto size = static_cast<uint32_t>(ranges()); size > 1; size -= size / 2) {
    const uint64_t* middles = splitters_.data() + size / 2 - 1;
    for (size_t i = 0; i < rows.size(); ++i)
      range_of[i] += size / 2 * (middles[range_of[i]] <= ranks[i]);
  }
}

}  // namespace lexcount
