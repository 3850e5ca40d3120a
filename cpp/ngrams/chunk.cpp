#include "ngrams/chunk.hpp"

#include <algorithm>
#include <stdexcept>

#include "count/key_table.hpp"

namespace lexcount {
namespace {

constexpr size_t kRecordsInCache = 1 << 14;
constexpr unsigned kMostBinBits = 12;

unsigned bits_for(uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

void check(const NgramRuns& runs, size_t n, size_t n_tokens) {
  const size_t size = runs.begins.size();
  bool valid = n > 0 && n_tokens < UINT32_MAX && size > 0 && runs.ends.size() == size &&
               runs.positions.size() == size && runs.groups.size() == size &&
               (runs.documents.empty() || runs.documents.size() == size);
  for (size_t i = 0; valid && i < size; ++i) {
    valid = (i ? runs.ends[i - 1] : 0) <= runs.begins[i] && runs.begins[i] < runs.ends[i] &&
            static_cast<size_t>(runs.ends[i]) + n - 1 <= n_tokens &&
            (i ? runs.groups[i - 1] : 0) <= runs.groups[i] &&
            (runs.documents.empty() || (i ? runs.documents[i - 1] : 0) <= runs.documents[i]);
  }
  if (!valid) throw std::out_of_range("the runs do not lie in order among the tokens");
}

}  // namespace

NgramChunk::NgramChunk(std::span<const uint32_t> tokens, size_t n, uint64_t n_types,
                       const NgramRuns& runs, unsigned hash_bits, size_t rounds)
    : tokens_(tokens),
      n_(n),
      runs_(runs),
      round_bits_(bits_for(rounds / 2)),
      bin_bits_(std::clamp(bits_for(tokens.size() / kRecordsInCache), 1 + round_bits_,
                           kMostBinBits + round_bits_)),
      offset_bits_(bin_bits_ + 63 - kKeyBits) {
  check(runs, n, tokens.size());

  // The group and the tokens are the digits of one number. It is exact in base `n_types` if it
  // stays below 2^56, and in a random base it is a hash. Either way it rolls from token to token.
  const auto n_groups = static_cast<uint64_t>(runs.groups.back() - runs.groups.front()) + 1;
  uint64_t room = (uint64_t{1} << kKeyBits) / n_groups;
  for (size_t i = 0; i < n; ++i) room /= std::max<uint64_t>(n_types, 1);
  exact_ = room > 0 && hash_bits >= kKeyBits;
  base_ = exact_ ? n_types : mix(hash_seed(), kGoldenRatio) << 2 | 3;
  leaving_ = 1;
  for (size_t i = 0; i < n; ++i) leaving_ *= base_;
  scramble_ = exact_ ? kGoldenRatio << (64 - kKeyBits) : kGoldenRatio;
  mask_ = ~uint64_t{0} << (64 - std::clamp(hash_bits, 1u, kKeyBits));
  // Added to a hash, this gives the same tokens another key in every group.
  group_step_ = exact_ ? 0 : kGoldenRatio << (64 - kKeyBits);

  run_near_.resize((tokens.size() >> kNearBits) + 1);
  for (size_t i = 0, run = 0; i < run_near_.size(); ++i) {
    while (run < runs.ends.size() && static_cast<size_t>(runs.ends[run]) <= i << kNearBits) ++run;
    run_near_[i] = static_cast<uint32_t>(run);
  }
  records_.resize(blocks());
  bounds_.resize(blocks() * (bins() + 1));
}

template <class Visit>
void NgramChunk::each_key(size_t block, Visit visit) const {
  const size_t start = block << offset_bits_, stop = start + (size_t{1} << offset_bits_);
  const uint64_t base = base_, leaving = leaving_, scramble = scramble_, mask = mask_;
  const uint32_t *oldest = tokens_.data() + start, *newest = oldest + n_ - 1;
  for (size_t run = run_near_[start >> kNearBits];
       run < runs_.begins.size() && static_cast<size_t>(runs_.begins[run]) < stop; ++run) {
    const size_t begin = std::max(static_cast<size_t>(runs_.begins[run]), start) - start;
    const size_t end = std::min(static_cast<size_t>(runs_.ends[run]), stop) - start;
    const auto group = static_cast<uint64_t>(runs_.groups[run] - runs_.groups.front());
    const uint64_t leading = exact_ ? group * leaving : 0, salt = group * group_step_;
    uint64_t number = 0, left = 0;
    for (size_t i = 0; i + 1 < n_; ++i) number = number * base + oldest[begin + i];
    for (size_t i = begin; i < end; ++i) {
      number = number * base + (newest[i] - left);
      left = oldest[i] * leaving;
      const uint64_t whole = number + leading;
      visit(i, ((whole ^ whole >> 29) * scramble & mask) + salt);
    }
  }
}

// Keys are worked out twice, which costs less than keeping them.
void NgramChunk::sort_block(size_t block, size_t round) {
  if (block >= blocks() || round >> round_bits_) throw std::out_of_range("there is no such block");
  const unsigned bin_bits = bin_bits_, shift = 64 - bin_bits_;
  const size_t count = bins() >> round_bits_, first = round * count;
  uint32_t* const next = &bounds_[block * (bins() + 1) + 1];
  std::fill_n(next, bins(), 0);
  each_key(block, [=](size_t, uint64_t key) { ++next[key >> shift]; });
  uint32_t total = 0;
  for (size_t bin = first; bin < first + count; ++bin) total += std::exchange(next[bin], total);
  // The records of other rounds overwrite one another past the end, which costs no branch.
  std::fill(next, next + first, total);
  std::fill(next + first + count, next + bins(), total);
  records_[block].resize(total);
  uint64_t* const records = records_[block].data();
  each_key(block, [=](size_t offset, uint64_t key) {
    const size_t bin = key >> shift;
    records[next[bin]] = key << bin_bits | offset;
    next[bin] += bin - first < count;
  });
  (next + first)[-1] = 0;  // where the round's first bin starts
}

}  // namespace lexcount
