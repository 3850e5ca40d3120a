#include "sequence/pairs.hpp"

#include <algorithm>
#include <memory>

#include "platform/pages.hpp"

namespace lexcount {
namespace {

constexpr size_t kBatch = 1024;    // pairs between checks for room
constexpr size_t kLookAhead = 24;  // pairs between a prefetch and its probe

struct Slot {
  uint64_t key;
  uint32_t code;
  uint32_t count;  // 0 marks a free slot
};

struct Release {
  size_t bytes;
  void operator()(Slot* slots) const { release_pages(slots, bytes); }
};

class PairTable {
 public:
  explicit PairTable(int bits)
      : bits_(bits),
        slots_(static_cast<Slot*>(allocate_pages(sizeof(Slot) << bits)),
               Release{sizeof(Slot) << bits}) {}

  std::span<Slot> slots() const { return {slots_.get(), size_t{1} << bits_}; }

  void prefetch([[maybe_unused]] uint64_t key) const {
#if defined(__GNUC__)
    __builtin_prefetch(&slots_[home(key)], 1);
#endif
  }

  // The slot that holds `key`, or the free one where it belongs.
  Slot& find(uint64_t key) const {
    size_t at = home(key);
    while (slots_[at].key != key && slots_[at].count) at = (at + 1) & (slots().size() - 1);
    return slots_[at];
  }

  PairTable doubled() const {
    PairTable larger(bits_ + 1);
    for (const Slot& slot : slots())
      if (slot.count) larger.find(slot.key) = slot;
    return larger;
  }

 private:
  // The top bits, so that doubling reads and writes both tables in order.
  size_t home(uint64_t key) const {
    constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
    const uint64_t mixed = key * kGolden;
    return ((mixed ^ (mixed >> 32)) * kGolden) >> (64 - bits_);
  }

  int bits_;
  std::unique_ptr<Slot[], Release> slots_;
};

}  // namespace

std::vector<uint32_t> number_pairs(std::span<const uint32_t> left, std::span<const uint32_t> right,
                                   std::span<uint32_t> codes) {
  const auto key_at = [&](size_t i) { return uint64_t{left[i]} << 32 | right[i]; };
  PairTable table(14);
  uint32_t distinct = 0;
  for (size_t start = 0; start < codes.size(); start += kBatch) {
    if (2 * (distinct + kBatch) > table.slots().size()) table = table.doubled();
    for (size_t i = start; i < std::min(start + kBatch, codes.size()); ++i) {
      if (i + kLookAhead < codes.size()) table.prefetch(key_at(i + kLookAhead));
      const uint64_t key = key_at(i);
      Slot& slot = table.find(key);
      if (!slot.count) slot = {key, distinct++, 0};
      ++slot.count;
      codes[i] = slot.code;
    }
  }
  // Free slots add 0 to the first count, which saves a branch that cannot be predicted.
  std::vector<uint32_t> counts(std::max(distinct, 1u));
  for (const Slot& slot : table.slots()) counts[slot.code] += slot.count;
  counts.resize(distinct);
  return counts;
}

}  // namespace lexcount
