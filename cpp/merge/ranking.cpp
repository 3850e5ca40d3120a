#include "merge/ranking.hpp"

#include <algorithm>
#include <array>

namespace lexcount {

constexpr std::array kFields{&Rank::first, &Rank::rarity, &Rank::group};  // the least weighty first

// A stable radix sort, over only the bits in which the keys differ. In most ranges every row has
// the same group and count.
void RangeWriter::sort_by(uint64_t Rank::* field, uint64_t differing) {
  constexpr unsigned kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  if (differing == 0) return;
  for (Sorted& entry : order_) entry.key = rows_[entry.row].rank.*field;
  spare_.resize(order_.size());
  for (unsigned shift = 0; shift < 64; shift += kDigitBits) {
    if ((differing >> shift & kDigitMask) == 0) continue;
    std::array<size_t, kDigitMask + 1> starts{};
    for (const Sorted& entry : order_) ++starts[entry.key >> shift & kDigitMask];
    size_t total = 0;
    for (size_t& start : starts) total += std::exchange(start, total);
    for (const Sorted& entry : order_) spare_[starts[entry.key >> shift & kDigitMask]++] = entry;
    std::swap(order_, spare_);
  }
}

void RangeWriter::write(const BlockStore& store, const std::vector<Block>& blocks,
                        const TableLayout& layout, Extent start, const TableSink& sink) {
  packed_.clear();
  for (const Block& block : blocks) packed_.append(store.read(block, scratch_).data(), block.size);
  rows_.clear();
  order_.clear();
  Record record;
  Rank differing{};
  for (const uint8_t* p = packed_.data(); p < packed_.end();) {
    record.unpack(p);
    const Rank rank = Rank::of(record);
    order_.push_back({0, rows_.size()});
    rows_.push_back({rank, record.tally.documents, record.spelling});
    for (const auto field : kFields) differing.*field |= rank.*field ^ rows_[0].rank.*field;
  }
  if (rows_.empty()) return;
  for (const auto field : kFields) sort_by(field, differing.*field);

  const size_t count = rows_.size();
  columns_.resize(4 * count);
  spellings_.resize(packed_.size());
  uint64_t *counts = columns_.data(), *firsts = counts + count, *ends = firsts + count,
           *documents = ends + count;
  size_t size = 0;
  for (size_t i = 0; i < count; ++i) {
    prefetch(&rows_[order_[std::min(i + 24, count - 1)].row]);
    prefetch(rows_[order_[std::min(i + 8, count - 1)].row].spelling.data());
    const Row& row = rows_[order_[i].row];
    counts[i] = ~row.rank.rarity, firsts[i] = row.rank.first, documents[i] = row.documents;
    copy_overrunning(row.spelling, &spellings_[size]);
    ends[i] = start.spelling_bytes + (size += row.spelling.size());
  }
  const auto write_column = [&](uint64_t offset, const uint64_t* values) {
    sink(offset + 8 * start.rows, values, 8 * count);
  };
  write_column(layout.counts, counts);
  write_column(layout.first_positions, firsts);
  write_column(layout.offsets + 8, ends);
  if (layout.documents != layout.spellings) write_column(layout.documents, documents);
  sink(layout.spellings + start.spelling_bytes, spellings_.data(), size);
}

void RangeWriter::count_groups(std::span<std::atomic<int64_t>> rows_by_group) const {
  const auto group_of = [&](const Sorted& entry) { return rows_[entry.row].rank.group; };
  for (const Sorted *run = order_.begin(), *end = order_.end(); run < end;) {
    const uint64_t group = group_of(*run);
    const auto in_another = [&](const Sorted& entry) { return group_of(entry) != group; };
    const Sorted* next = in_another(end[-1]) ? std::find_if(run, end, in_another) : end;
    rows_by_group[group] += next - std::exchange(run, next);
  }
}

}  // namespace lexcount
