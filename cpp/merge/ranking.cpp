#include "merge/ranking.hpp"

#include <algorithm>
#include <array>

namespace lexcount {

// A stable radix sort, over only the bits in which the keys differ. In most ranges every row has
// the same group and count.
void RangeWriter::sort_by(uint64_t Rank::* field) {
  constexpr unsigned kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  uint64_t differing = 0;
  for (const Row& row : rows_) differing |= row.rank.*field ^ rows_[0].rank.*field;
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
  for (const uint8_t* p = packed_.data(); p < packed_.end();) {
    record.unpack(p);
    order_.push_back({0, rows_.size()});
    rows_.push_back({Rank::of(record), record.tally.documents, record.spelling});
  }
  if (rows_.empty()) return;
  for (const auto field : {&Rank::first, &Rank::rarity, &Rank::group}) sort_by(field);

  column_.resize(rows_.size());
  const auto write_column = [&](uint64_t offset, auto value_of) {
    for (size_t i = 0; i < rows_.size(); ++i) column_[i] = value_of(rows_[order_[i].row]);
    sink(offset + 8 * start.rows, column_.data(), column_.bytes());
  };
  write_column(layout.counts, [](const Row& row) { return ~row.rank.rarity; });
  write_column(layout.first_positions, [](const Row& row) { return row.rank.first; });
  if (layout.documents != layout.spellings) {
    write_column(layout.documents, [](const Row& row) { return row.documents; });
  }
  spellings_.resize(packed_.size());
  size_t size = 0;
  write_column(layout.offsets + 8, [&](const Row& row) {
    copy_overrunning(row.spelling, &spellings_[size]);
    size += row.spelling.size();
    return start.spelling_bytes + size;
  });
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
