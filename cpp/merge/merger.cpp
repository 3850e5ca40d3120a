#include "merge/merger.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace lexcount {
namespace {

constexpr size_t kFirstCompactionBytes = size_t{128} << 10;
// Bounds the time that one call spends compacting, and so the wait after Ctrl-C.
constexpr size_t kCompactedAtOnce = size_t{32} << 20;
constexpr size_t kRowsSortedInCache = 1 << 14;
constexpr size_t kBytesWorthReading = 8 << 10;
constexpr size_t kUsualMaxRanges = 1024;
constexpr unsigned kPositionBits = 26;

}  // namespace

struct Merger::Workspace {
  Combiner combiner;
  RangeWriter writer;
  std::optional<Scatter> by_rank;
  std::vector<uint64_t> rows_by_group;
  std::vector<Extent> range_extents;
};

// Lends a workspace, so that its pages are faulted in once a thread and not once a bin.
class Merger::Lease {
 public:
  explicit Lease(Merger& merger) : merger_(merger) {
    const std::lock_guard lock(merger.mutex_);
    if (merger.idle_workspaces_.empty()) {
      workspace_.reset(new Workspace{{merger.kernel_, merger.working_bytes_}, {}, {}, {}, {}});
    } else {
      workspace_ = std::move(merger.idle_workspaces_.back());
      merger.idle_workspaces_.pop_back();
    }
  }
  ~Lease() {
    const std::lock_guard lock(merger_.mutex_);
    merger_.idle_workspaces_.push_back(std::move(workspace_));
  }
  Workspace* operator->() const { return workspace_.get(); }

 private:
  Merger& merger_;
  std::shared_ptr<Workspace> workspace_;
};

Merger::Merger(const Kernel& kernel, size_t held_bytes, size_t working_bytes,
               std::function<int()> open_spill_file)
    : kernel_(kernel),
      working_bytes_(std::max<size_t>(working_bytes, 1)),
      store_(held_bytes, std::move(open_spill_file)),
      by_hash_(store_, kHashBins),
      compact_at_(kHashBins) {
  for (auto& bytes : compact_at_) bytes = kFirstCompactionBytes;
}

void Merger::add(Scatter& pending) {
  by_hash_.add(pending);
  compact_grown_bins();
}

void Merger::add_rows(Place place, const Rows& rows) {
  const size_t size = rows.spellings.size();
  rows.spellings.check();
  if (rows.groups.size() != size || rows.counts.size() != size ||
      rows.first_positions.size() != size ||
      (!rows.documents.empty() && rows.documents.size() != size)) {
    throw std::out_of_range("the columns differ in length");
  }
  Scatter pending(kHashBins);
  Buffer<uint8_t> spelling(0);  // a copy may be overrun, which the caller's column may not
  for (size_t i = 0; i < size; ++i) {
    spelling.clear();
    spelling.append(rows.spellings[i].data(), rows.spellings[i].size());
    const Tally tally{static_cast<uint64_t>(rows.counts[i]),
                      rows.documents.empty() ? 0 : static_cast<uint64_t>(rows.documents[i]),
                      {place, static_cast<uint64_t>(rows.first_positions[i])}};
    scatter({static_cast<uint32_t>(rows.groups[i]), spelling, tally}, pending);
  }
  add(pending);
}

// Threads send the same types again and again. Adding them up as they come keeps memory in step
// with the vocabulary and not with the corpus.
void Merger::compact_grown_bins() {
  size_t compacted = 0;
  for (size_t bin = 0; bin < kHashBins && compacted < kCompactedAtOnce; ++bin) {
    const size_t before = by_hash_.bytes_in_memory(bin);
    if (before < compact_at_[bin]) continue;
    std::vector<Block> blocks = by_hash_.take(bin, true);
    Scatter sums(kHashBins);
    Lease(*this)->combiner.combine(store_, blocks, [&](std::span<Record> some) {
      for (const Record& sum : some) sums.add(bin, sum);
    });
    blocks.clear();
    const size_t after = sums.bytes(), patience = after > before * 3 / 4 ? 8 : 3;
    compact_at_[bin] = std::max(kFirstCompactionBytes, after * patience);
    by_hash_.add(sums);
    compacted += before;
  }
}

void Merger::add_batch(uint32_t group, Place place, uint64_t tokens) {
  const std::lock_guard lock(mutex_);
  batches_.push_back({group, place, tokens});
}

// A record's batch is usually a subtraction away from that of the record before.
uint64_t Merger::position_of(const Record& record, size_t& batch) const {
  const Position& first = record.tally.first;
  const auto key = std::tie(record.group, first.place);
  batch += first.place.batch - batches_.at(batch).place.batch;
  if (batch >= batches_.size() || std::tie(batches_[batch].group, batches_[batch].place) != key) {
    const auto earlier = [&](const Batch& other) {
      return std::tie(other.group, other.place) < key;
    };
    batch = static_cast<size_t>(std::partition_point(batches_.begin(), batches_.end(), earlier) -
                                batches_.begin());
  }
  return batches_.at(batch).start + first.offset;
}

// One word that never falls as the rank does, and that tells most ranks apart.
uint64_t Merger::coarse_rank(const Record& row, uint64_t position) const {
  constexpr uint64_t kGroups = 1 << 24, kCounts = 1 << 14;
  if (row.group >= kGroups) return ~uint64_t{0};
  const uint64_t within =
      (kCounts - row.tally.count) << kPositionBits | position >> position_shift_;
  return uint64_t{row.group} << 40 | (row.tally.count - 1 < kCounts - 1 ? within : 0);
}

// Resolves the rows' positions and finds their ranges. The binary searches go in step, since one
// alone would wait on every load or mispredict every other branch.
void Merger::place(std::span<Record> rows, uint32_t* range_of) const {
  uint64_t ranks[Combiner::kBatch];
  size_t batch = 0;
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

void Merger::seal() {
  std::sort(batches_.begin(), batches_.end(), [](const Batch& a, const Batch& b) {
    return std::tie(a.group, a.place) < std::tie(b.group, b.place);
  });
  uint64_t total = 0;
  for (size_t i = 0; i < batches_.size(); ++i) {
    if (i > 0 && batches_[i].group != batches_[i - 1].group) total = 0;
    total += std::exchange(batches_[i].start, total);
    while (total >> position_shift_ >> kPositionBits) ++position_shift_;
  }
  rows_by_group_.resize(batches_.empty() ? 0 : batches_.back().group + size_t{1});

  // One bin is a random sample of the types, from which ranges of equal size follow.
  std::vector<Block> blocks = by_hash_.take(0);
  Scatter sums(kHashBins);
  std::vector<uint64_t> sample;
  size_t rows = 0, bytes = 0, stride = 1, batch = 0;
  Lease(*this)->combiner.combine(store_, blocks, [&](std::span<Record> some) {
    for (const Record& sum : some) {
      if (sample.size() == 1 << 18) {  // thin it, so that it stays small whatever the table's size
        for (size_t i = 0; i < sample.size() / 2; ++i) sample[i] = sample[2 * i];
        sample.resize(sample.size() / 2);
        stride *= 2;
      }
      if (rows++ % stride == 0) sample.push_back(coarse_rank(sum, position_of(sum, batch)));
      bytes += RangeWriter::bytes_for(sum);
      sums.add(0, sum);
      if (sums.full()) by_hash_.add(sums);
    }
  });
  store_.discard(blocks);
  blocks.clear();
  by_hash_.add(sums);

  const size_t for_speed = std::min(rows * kHashBins / kRowsSortedInCache, kUsualMaxRanges);
  const size_t for_memory = 2 * bytes * kHashBins / working_bytes_;
  const size_t count = std::min(std::max(for_speed, for_memory), sample.size());
  std::sort(sample.begin(), sample.end());
  for (size_t i = 1; i < count; ++i) splitters_.push_back(sample[i * sample.size() / count]);
  by_rank_.emplace(store_, ranges());
}

void Merger::combine(size_t bin) {
  std::vector<Block> blocks = by_hash_.take(bin);
  const Lease workspace(*this);
  if (!workspace->by_rank) {
    // A block in the file should be large enough to be worth a read.
    const size_t wanted = store_.spilled_bytes() ? ranges() * kBytesWorthReading : 0;
    workspace->by_rank.emplace(ranges(), std::min(wanted, working_bytes_ / 8));
    workspace->rows_by_group.resize(rows_by_group_.size());
    workspace->range_extents.resize(ranges());
  }
  workspace->combiner.combine(store_, blocks, [&](std::span<Record> rows) {
    uint32_t range_of[Combiner::kBatch];
    place(rows, range_of);
    for (size_t i = 0; i < rows.size(); ++i) {
      ++workspace->rows_by_group.at(rows[i].group);
      workspace->range_extents[range_of[i]] += {1, rows[i].spelling.size()};
      workspace->by_rank->add(range_of[i], rows[i]);
    }
    if (workspace->by_rank->full()) by_rank_.value().add(*workspace->by_rank);
  });
  store_.discard(blocks);
}

const TableLayout& Merger::lay_out(bool with_documents) {
  range_extents_.resize(ranges());
  for (const std::shared_ptr<Workspace>& workspace : idle_workspaces_) {
    if (!workspace->by_rank) continue;
    by_rank_.value().add(*workspace->by_rank);
    for (size_t i = 0; i < rows_by_group_.size(); ++i)
      rows_by_group_[i] += workspace->rows_by_group[i];
    for (size_t i = 0; i < ranges(); ++i) range_extents_[i] += workspace->range_extents[i];
  }
  idle_workspaces_.clear();
  Extent total;
  for (Extent& extent : range_extents_) total += std::exchange(extent, total);
  layout_ = TableLayout(total, with_documents);
  return layout_;
}

void Merger::write(size_t range, const TableSink& sink) {
  std::vector<Block> blocks = by_rank_.value().take(range);
  Lease(*this)->writer.write(store_, blocks, layout_, range_extents_.at(range), sink);
  store_.discard(blocks);
}

}  // namespace lexcount
