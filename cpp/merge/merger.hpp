// Turns partial counts from any number of threads into one table in rank order.
//
// Records are scattered by hash, so that each bin can be added up alone; then scattered by rank, so
// that each range can be sorted alone. Both steps run on all threads, and bins that outgrow the
// budget go to disk, so the same code serves a book and a table larger than memory.
//
// The steps come in order: add and add_batch; seal; combine for every bin; lay_out; write for every
// range. Within a step, any thread may call.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "merge/bins.hpp"
#include "merge/combiner.hpp"
#include "merge/placement.hpp"
#include "merge/pruning.hpp"
#include "merge/ranking.hpp"
#include "support/strings.hpp"

namespace lexcount {

// Part of a finished table. `documents` may be empty.
struct Rows {
  Strings spellings;
  std::span<const int64_t> groups, counts, first_positions, documents;
};

class Merger {
 public:
  static constexpr size_t kHashBins = 256;

  // `held_bytes` bounds the records kept in memory, and `working_bytes` each thread's tables.
  Merger(size_t held_bytes, size_t working_bytes, std::function<int()> open_spill_file);

  // Puts a record in a scatter of kHashBins bins, and adds the scatter if that fills it.
  void scatter(const Record& record, Scatter& pending) {
    const uint64_t hash =
        hash_bytes(record.spelling.data(), record.spelling.size(), seed_ + record.group);
    pending.add(hash % kHashBins, record);
    if (pending.full()) add(pending);
  }
  void add(Scatter& pending);
  void add_rows(Place place, const Rows& rows);

  // Says how many tokens a group has in a batch, from which positions are resolved.
  void add_batch(uint32_t group, Place place, uint64_t tokens);

  // Leaves out of the table what `pruning` does not keep. It must come before `seal`.
  void prune(Pruning pruning) { pruning_ = std::move(pruning); }

  void seal();
  void combine(size_t bin);
  const TableLayout& lay_out(bool with_documents);
  void write(size_t range, const TableSink& sink);

  // Until it is written, a range can also be had as a table of its own, without documents.
  TableLayout layout_alone(size_t range) const;
  void write_alone(size_t range, const TableSink& sink);

  size_t ranges() const { return placement_.ranges(); }
  // Once written.
  std::vector<int64_t> rows_by_group() const {
    return {rows_by_group_.begin(), rows_by_group_.end()};
  }
  // Once laid out: see Pruning::report.
  const std::vector<int64_t>& left_out() const { return left_out_; }

 private:
  struct Workspace;
  class Lease;

  void compact_grown_bins();

  const size_t working_bytes_;
  const uint64_t seed_ = hash_seed();
  BlockStore store_;
  Bins by_hash_;
  std::optional<Bins> by_rank_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Workspace>> idle_workspaces_;
  std::vector<std::atomic<size_t>> compact_at_;
  Placement placement_;
  std::vector<Extent> range_extents_;  // once laid out: where each range starts, and the last ends
  std::vector<std::atomic<int64_t>> rows_by_group_;
  Pruning pruning_;
  std::vector<int64_t> left_out_;
  TableLayout layout_;
};

}  // namespace lexcount
