#include "order/gaps.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "support/buffer.hpp"

namespace lexcount {
namespace {

constexpr size_t kChunk = 256;

// The bin of a gap of `gap` tokens between two of `uses` uses. It has no branch and calls no
// library, so that the loop around it is vectorised.
inline int32_t bin_of(float gap, float uses, float length) {
  // C(L - t, k) / C(L, k) is a product of k factors, and `middle` belongs to the middle one.
  const float middle = length - 0.5f * (uses - 1), density = uses / middle;
  const float factors = uses * (1 + density * density * (1.0f / 12));
  // -ln(1 - t / middle) is 2 atanh(z). This Padé approximant is within 0.3% up to t = 0.9 middle.
  const float z = gap / (2 * middle - gap), square = z * z;
  const float above = 945 + square * (64 * square - 735);
  const float below = 945 + square * (225 * square - 1050);
  const float rescaled = 2 * factors * z * above / below;
  // A float's exponent and first fractional bit number the half octaves.
  const int32_t bin = (std::bit_cast<int32_t>(rescaled) >> 22) - 2 * (127 + kGapBinsStart);
  return std::clamp(bin, 0, int32_t{kGapBins - 1});
}

class GapCounter {
 public:
  explicit GapCounter(GapTable table) : table_(table), seen_(table.types + 1) {}

  void add(const FoldedPassages& passages, size_t i, uint64_t key) {
    const Tokens tokens = passages[i];
    if (gaps_.size() <= tokens.size()) gaps_.resize(tokens.size() + 1);
    const size_t parts = passages.parts(i);
    const uint32_t start = position_;
    size_t ends[kFolds + 1] = {};
    for (size_t part = 0; part < parts; ++part) {
      const size_t from = part * tokens.size() / parts, to = (part + 1) * tokens.size() / parts;
      ends[part + 1] = find_gaps(tokens.subspan(from, to - from), start, ends[part]);
    }
    for (size_t part = 0; part < parts; ++part) {
      const size_t fold = table_.folds == 1 ? 0 : passages.fold(i, part);
      uint32_t* counts = table_.counts + fold * table_.types * kGapBins;
      for (size_t from = ends[part]; from < ends[part + 1]; from += kChunk) {
        count(from, std::min(kChunk, ends[part + 1] - from), float(tokens.size()), key, counts);
      }
    }
  }

 private:
  struct Seen {
    uint32_t last, uses;
  };
  struct Gap {
    uint32_t type, length;
  };

  // Positions run on from passage to passage, so a use at or before `start` is another passage's
  // and nothing needs clearing. All other types share the last entry.
  size_t find_gaps(Tokens tokens, uint32_t start, size_t found) {
    const uint32_t first = table_.first_rank, others = table_.types;
    Seen* seen = seen_.data();
    Gap* gaps = gaps_.data();
    uint32_t position = position_;
    for (const uint32_t rank : tokens) {
      const uint32_t type = std::min(rank - first, others);
      const Seen before = seen[type];
      const uint32_t again = before.last > start;
      seen[type].last = ++position;
      seen[type].uses = (before.uses & (0 - again)) + 1;
      gaps[found].type = type;
      gaps[found].length = position - before.last;
      found += again & (type != others);
    }
    position_ = position;
    return found;
  }

  void count(size_t from, size_t size, float length, uint64_t key, uint32_t* counts) const {
    const Gap* gaps = gaps_.data() + from;
    int32_t uses[kChunk];
    uint32_t cells[kChunk];
    for (size_t j = 0; j < size; ++j) uses[j] = int32_t(seen_[gaps[j].type].uses);
    // Steps of the golden ratio fill (0, 1) evenly from any start.
    constexpr uint32_t kStep = 0x9E3779B9;
    uint32_t turn = uint32_t(key >> 32) + uint32_t(from) * kStep;
    for (size_t j = 0; j < size; ++j, turn += kStep) {
      const float gap = float(int32_t(gaps[j].length)) - float(int32_t(turn >> 8)) * 0x1p-24f;
      cells[j] = gaps[j].type * uint32_t{kGapBins} + uint32_t(bin_of(gap, float(uses[j]), length));
    }
    for (size_t j = 0; j < size; ++j) ++counts[cells[j]];
  }

  GapTable table_;
  std::vector<Seen> seen_;
  Buffer<Gap> gaps_;
  uint32_t position_ = 0;
};

}  // namespace

void add_gaps(const FoldedPassages& passages, std::span<const uint64_t> keys, size_t shortest,
              GapTable table) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < passages.size(); ++i) {
    if (passages[i].size() >= shortest) order.push_back(i);
  }
  // One fold's part of the table fits in the cache, and the whole table does not.
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return passages.folds[i]; });
  GapCounter counter(table);
  for (const uint32_t i : order) counter.add(passages, i, keys[i]);
}

}  // namespace lexcount
