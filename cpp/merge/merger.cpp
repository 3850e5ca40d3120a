#include "merge/merger.hpp"

#include <algorithm>
#include <stdexcept>

namespace lexcount {
namespace {

constexpr size_t kFirstCompactionBytes = size_t{128} << 10;
// Bounds the time that one call spends compacting, and so the wait after Ctrl-C.
constexpr size_t kCompactedAtOnce = size_t{32} << 20;
constexpr size_t kRowsSortedInCache = 1 << 14;
constexpr size_t kBytesWorthReading = 8 << 10;
constexpr size_t kUsualMaxRanges = 1024;

}  // namespace

struct Merger::Workspace {
  Combiner combiner;
  RangeWriter writer;
  std::optional<Scatter> by_rank;
  std::vector<Extent> range_extents;
  std::optional<Pruning> pruning;
};

// Lends a workspace, so that its pages are faulted in once a thread and not once a bin.
class Merger::Lease {
 public:
  explicit Lease(Merger& merger) : merger_(merger) {
    const std::lock_guard lock(merger.mutex_);
    if (merger.idle_workspaces_.empty()) {
      workspace_.reset(new Workspace{Combiner(merger.working_bytes_), {}, {}, {}, {}});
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

Merger::Merger(size_t held_bytes, size_t working_bytes, std::function<int()> open_spill_file)
    : working_bytes_(std::max<size_t>(working_bytes, 1)),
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
  placement_.add_batch(group, place, tokens);
}

void Merger::seal() {
  rows_by_group_ = std::vector<std::atomic<int64_t>>(placement_.add_up_batches());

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
      if (rows++ % stride == 0)
        sample.push_back(placement_.coarse_rank(sum, placement_.position_of(sum, batch)));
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
  placement_.choose_ranges(std::move(sample), count);
  by_rank_.emplace(store_, ranges());
}

void Merger::combine(size_t bin) {
  std::vector<Block> blocks = by_hash_.take(bin);
  const Lease workspace(*this);
  if (!workspace->by_rank) {
    // A block in the file should be large enough to be worth a read.
    const size_t wanted = store_.file().in_use() ? ranges() * kBytesWorthReading : 0;
    workspace->by_rank.emplace(ranges(), std::min(wanted, working_bytes_ / 8));
    workspace->range_extents.resize(ranges());
    if (!pruning_.idle()) workspace->pruning = pruning_;
  }
  workspace->combiner.combine(store_, blocks, [&](std::span<Record> rows) {
    uint32_t range_of[Combiner::kBatch];
    placement_.place(rows, range_of);
    for (size_t i = 0; i < rows.size(); ++i) {
      const Tally& tally = rows[i].tally;
      auto& pruning = workspace->pruning;
      if (pruning && !pruning->keeps(rows[i].group, tally.count, tally.first.offset)) continue;
      workspace->range_extents[range_of[i]] += {1, rows[i].spelling.size()};
      workspace->by_rank->add(range_of[i], rows[i]);
    }
    if (workspace->by_rank->full()) by_rank_.value().add(*workspace->by_rank);
  });
  store_.discard(blocks);
}

const TableLayout& Merger::lay_out(bool with_documents) {
  range_extents_.resize(ranges() + 1);
  for (const std::shared_ptr<Workspace>& workspace : idle_workspaces_) {
    if (!workspace->by_rank) continue;
    by_rank_.value().add(*workspace->by_rank);
    for (size_t i = 0; i < ranges(); ++i) range_extents_[i] += workspace->range_extents[i];
    if (workspace->pruning) workspace->pruning->report(left_out_);
  }
  idle_workspaces_.clear();
  store_.file().stop_reusing();
  Extent total;
  for (Extent& extent : range_extents_) total += std::exchange(extent, total);
  layout_ = TableLayout(total, with_documents);
  return layout_;
}

TableLayout Merger::layout_alone(size_t range) const {
  const Extent start = range_extents_.at(range), end = range_extents_.at(range + 1);
  return {{end.rows - start.rows, end.spelling_bytes - start.spelling_bytes}, false};
}

void Merger::write_alone(size_t range, const TableSink& sink) {
  Lease(*this)->writer.write(store_, by_rank_.value().peek(range), layout_alone(range), {}, sink);
}

void Merger::write(size_t range, const TableSink& sink) {
  std::vector<Block> blocks = by_rank_.value().take(range);
  const Lease workspace(*this);
  workspace->writer.write(store_, blocks, layout_, range_extents_.at(range), sink);
  workspace->writer.count_groups(rows_by_group_);
  store_.discard(blocks);
}

}  // namespace lexcount
