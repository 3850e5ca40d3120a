#include "merge/ranking.hpp"

#include <algorithm>
#include <array>

namespace lexcount {

// For going through the rows in their present order.
inline Record RangeWriter::record_at(size_t i) const {
  constexpr size_t kAhead = 16;
  if (i + kAhead < order_.size()) {
    prefetch(order_[i + kAhead].record);
    prefetch(order_[i + kAhead].record + 31);
  }
  Record record;
  const uint8_t* p = order_[i].record;
  record.unpack(p);
  return record;
}

// A stable radix sort, over only the bits in which the keys differ. In most ranges every row has
// the same group and count.
void RangeWriter::sort_by_keys(uint64_t differing) {
  constexpr unsigned kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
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
  order_.clear();
  Rank some{}, all{~uint64_t{0}, ~uint64_t{0}, ~uint64_t{0}};  // the bits that are set in them
  for (const uint8_t* p = packed_.data(); p < packed_.end();) {
    const uint8_t* const packed = p;
    Record record;
    record.unpack(p);
    const auto [group, rarity, first] = Rank::of(record);
    order_.push_back({first, packed});
    some = {some.group | group, some.rarity | rarity, some.first | first};
    all = {all.group & group, all.rarity & rarity, all.first & first};
  }
  const size_t count = order_.size();
  if (count == 0) return;
  sort_by_keys(some.first ^ all.first);
  for (const auto field : {&Rank::rarity, &Rank::group}) {
    if (some.*field == all.*field) continue;
    for (size_t i = 0; i < count; ++i) order_[i].key = Rank::of(record_at(i)).*field;
    sort_by_keys(some.*field ^ all.*field);
  }

  columns_.resize(4 * count);
  spellings_.resize(packed_.size());
  uint64_t *counts = columns_.data(), *firsts = counts + count, *ends = firsts + count,
           *documents = ends + count;
  size_t size = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto [group, spelling, tally] = record_at(i);
    order_[i].key = group;
    counts[i] = tally.count, firsts[i] = tally.first.offset, documents[i] = tally.documents;
    copy_overrunning(spelling, &spellings_[size]);
    ends[i] = start.spelling_bytes + (size += spelling.size());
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
  for (const Sorted *run = order_.begin(), *end = order_.end(); run < end;) {
    const uint64_t group = run->key;
    const auto in_another = [&](const Sorted& entry) { return entry.key != group; };
    const Sorted* next = in_another(end[-1]) ? std::find_if(run, end, in_another) : end;
    rows_by_group[group] += next - std::exchange(run, next);
  }
}

}  // namespace lexcount
