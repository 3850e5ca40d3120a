#include "ngrams/tally.hpp"

#include <algorithm>

#include "support/errors.hpp"

namespace lexcount {
namespace {

constexpr size_t kPiece = 512;  // records between two checks for room
constexpr size_t kAhead = 16;   // how far ahead tokens are prefetched

bool same(const uint32_t* a, const uint32_t* b, size_t n) {
  uint64_t differing = a[n - 1] ^ b[n - 1];
  for (size_t i = 0; i + 1 < n; i += 2) differing |= load<uint64_t>(a + i) ^ load<uint64_t>(b + i);
  return differing == 0;
}

// Calls visit(records, the first token of their block) on the whole bin, until it returns false.
template <class Visit>
bool each_piece(const NgramChunk& chunk, size_t bin, Visit visit) {
  for (size_t block = 0; block < chunk.blocks(); ++block) {
    if (block + 2 < chunk.blocks()) {
      const auto later = chunk.records(block + 2, bin);
      for (size_t i = 0; i < std::min(later.size(), kPiece); i += 8) prefetch(&later[i]);
    }
    const auto records = chunk.records(block, bin);
    for (size_t done = 0; done < records.size(); done += kPiece) {
      const auto piece = records.subspan(done, std::min(kPiece, records.size() - done));
      if (!visit(piece, static_cast<uint32_t>(block << chunk.offset_bits()))) return false;
    }
  }
  return true;
}

}  // namespace

// Hashes are trusted at first, and every repeat is then held against the text, where many loads can
// be in flight at once. In the rare bin where two n-grams share a hash, counting starts again and
// compares the text at every step.
void NgramTally::count(const NgramChunk& chunk, size_t bin, std::span<uint32_t> firsts) {
  if (bin >= chunk.bins() || (!firsts.empty() && firsts.size() != chunk.tokens().size())) {
    throw std::out_of_range("the bin or the array does not belong to this chunk");
  }
  const size_t usual_records = chunk.tokens().size() / chunk.bins();
  auto slot_bits = static_cast<unsigned>(std::bit_width(4 * usual_records + 2 * kPiece));
  Proof proof = chunk.keys_are_exact() ? Proof::kKey : Proof::kLater;
  for (Outcome outcome = Outcome::kFull; outcome != Outcome::kDone;) {
    outcome = proof == Proof::kKey     ? try_counting<Proof::kKey>(chunk, bin, slot_bits)
              : proof == Proof::kLater ? try_counting<Proof::kLater>(chunk, bin, slot_bits)
                                       : try_counting<Proof::kAtOnce>(chunk, bin, slot_bits);
    slot_bits += outcome == Outcome::kFull;
    if (outcome == Outcome::kCollided) proof = Proof::kAtOnce;
  }
  collided_ = proof == Proof::kAtOnce;
  if (!firsts.empty() || !chunk.runs().documents.empty()) trace(chunk, bin, firsts);
  hand_over(chunk);
}

// Whether an n-gram is new cannot be predicted, so it must cost no branch: each record is written
// as the next entry, and that entry counts only if the slot was empty.
template <NgramTally::Proof kProof>
NgramTally::Outcome NgramTally::try_counting(const NgramChunk& chunk, size_t bin,
                                             unsigned slot_bits) {
  const size_t n_slots = size_t{1} << slot_bits, n = chunk.n();
  const uint64_t offset_mask = (uint64_t{1} << chunk.offset_bits()) - 1;
  const uint32_t* const tokens = chunk.tokens().data();
  slots_.assign_zeros(n_slots);
  entries_.resize(1);
  repeats_.clear();
  Outcome outcome = Outcome::kDone;

  each_piece(chunk, bin, [&](std::span<const uint64_t> records, uint32_t block_start) {
    if (entries_.size() + kPiece > n_slots / 2) return outcome = Outcome::kFull, false;
    entries_.reserve(entries_.size() + kPiece + 1);
    repeats_.reserve(repeats_.size() + kPiece + kAhead + 1);
    uint32_t* const slots = slots_.data();
    Entry* const entries = entries_.data();
    Repeat* repeat = repeats_.end();
    auto next = static_cast<uint32_t>(entries_.size());
    for (const uint64_t record : records) {
      const uint64_t key = record & ~offset_mask;
      const uint32_t token = block_start + static_cast<uint32_t>(record & offset_mask);
      entries[next] = {key, token, 0};
      size_t slot = key >> (64 - slot_bits);
      uint32_t number, is_new;
      for (;; slot = (slot + 1) & (n_slots - 1)) {
        is_new = slots[slot] == 0;
        number = slots[slot] | (next & (0 - is_new));
        if (entries[number].key == key &&
            (kProof != Proof::kAtOnce || same(tokens + token, tokens + entries[number].first, n)))
            [[likely]] {
          break;
        }
      }
      slots[slot] = number;
      ++entries[number].count;
      next += is_new;
      if constexpr (kProof == Proof::kLater) {
        *repeat = {token, entries[number].first};
        repeat += 1 - is_new;
      }
    }
    entries_.resize(next);
    repeats_.set_end(repeat);
    if (repeats_.size() >= kPiece && !repeats_are_real(chunk)) outcome = Outcome::kCollided;
    return outcome == Outcome::kDone;
  });
  return outcome == Outcome::kDone && !repeats_are_real(chunk) ? Outcome::kCollided : outcome;
}

bool NgramTally::repeats_are_real(const NgramChunk& chunk) {
  const uint32_t* const tokens = chunk.tokens().data();
  const size_t n = chunk.n(), size = repeats_.size();
  bool real = true;
  for (size_t i = 0; i < size + kAhead; ++i) {
    if (i < size) {
      for (const uint32_t token : {repeats_[i].token, repeats_[i].first}) {
        prefetch(tokens + token);
        prefetch(tokens + token + n - 1);
      }
    }
    if (i >= kAhead) {
      real &= same(tokens + repeats_[i - kAhead].token, tokens + repeats_[i - kAhead].first, n);
    }
  }
  repeats_.clear();
  return real;
}

// Goes through a counted bin again, for what needs each use of an n-gram and not only their number.
void NgramTally::trace(const NgramChunk& chunk, size_t bin, std::span<uint32_t> firsts) {
  const uint64_t offset_mask = (uint64_t{1} << chunk.offset_bits()) - 1;
  const auto shift = static_cast<unsigned>(std::countl_zero(uint64_t{slots_.size()}) + 1);
  const uint32_t* const tokens = chunk.tokens().data();
  const std::span<const int64_t> documents = chunk.runs().documents;
  if (!documents.empty()) {
    spreads_.clear();
    std::fill_n(spreads_.extend(entries_.size()), entries_.size(), Spread{0, UINT32_MAX});
    document_types_.resize(static_cast<size_t>(documents.back()) + 1);
  }
  each_piece(chunk, bin, [&](std::span<const uint64_t> records, uint32_t block_start) {
    for (const uint64_t record : records) {
      const uint32_t token = block_start + static_cast<uint32_t>(record & offset_mask);
      const auto matches = [&](const Entry& entry) {
        return entry.key == (record & ~offset_mask) &&
               (!collided_ || same(tokens + token, tokens + entry.first, chunk.n()));
      };
      size_t slot = (record & ~offset_mask) >> shift;
      while (!matches(entries_[slots_[slot]])) slot = (slot + 1) & (slots_.size() - 1);
      if (!firsts.empty()) firsts[token] = entries_[slots_[slot]].first;
      if (documents.empty()) continue;
      const auto document = static_cast<uint32_t>(documents[chunk.run_at(token)]);
      Spread& spread = spreads_[slots_[slot]];
      const bool is_new = std::exchange(spread.last, document) != document;
      spread.documents += is_new;
      document_types_[document] += is_new;
    }
    return true;
  });
}

// The merger knows an n-gram by the bytes of its tokens, which are fewer than those of its text.
void NgramTally::hand_over(const NgramChunk& chunk) {
  const NgramRuns& runs = chunk.runs();
  const bool one_group = runs.groups.front() == runs.groups.back();
  const auto first_group = static_cast<uint32_t>(runs.groups.front());
  kept_.clear();
  for (uint32_t number = 1; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    const auto group =
        one_group ? first_group : static_cast<uint32_t>(runs.groups[chunk.run_at(entry.first)]);
    if (pruning_.idle() || pruning_.keeps(group, entry.count, entry.first)) kept_.push_back(number);
  }
  for (size_t i = 0; i < kept_.size(); ++i) {
    if (i + kAhead < kept_.size()) chunk.prefetch_at(entries_[kept_[i + kAhead]].first);
    const Entry& entry = entries_[kept_[i]];
    const size_t run = chunk.run_at(entry.first);
    const auto position =
        static_cast<uint64_t>(runs.positions[run] - runs.begins[run] + entry.first);
    const uint64_t documents = runs.documents.empty() ? 0 : spreads_[kept_[i]].documents;
    key_.clear();  // a copy may be overrun, which the tokens may not
    key_.append(reinterpret_cast<const uint8_t*>(&chunk.tokens()[entry.first]), 4 * chunk.n());
    const Tally tally{entry.count, documents, {{}, position}};
    merger_.scatter({static_cast<uint32_t>(runs.groups[run]), key_, tally}, pending_);
  }
}

NumberedNgrams number_ngrams(const NgramChunk& chunk, const NgramSpeller& speller,
                             std::span<uint32_t> firsts, size_t start, size_t stop,
                             uint64_t next_code) {
  if (firsts.size() != chunk.tokens().size())
    throw std::out_of_range("the array is not the chunk's");
  const NgramRuns& runs = chunk.runs();
  NumberedNgrams numbered;
  if (start >= static_cast<size_t>(runs.ends.back())) return numbered;
  for (size_t run = chunk.run_at(static_cast<uint32_t>(start));
       run < runs.begins.size() && static_cast<size_t>(runs.begins[run]) < stop; ++run) {
    const size_t end = std::min(static_cast<size_t>(runs.ends[run]), stop);
    for (size_t i = std::max(static_cast<size_t>(runs.begins[run]), start); i < end; ++i) {
      if (firsts[i] > i) throw std::out_of_range("an n-gram's first use follows it");
      if (firsts[i] < i) {
        firsts[i] = firsts[firsts[i]];
      } else {
        if (next_code >= UINT32_MAX) throw BadInput("too many distinct n-grams to keep in order");
        firsts[i] = static_cast<uint32_t>(next_code++);
        const size_t before = numbered.new_spellings.size();
        speller.append(chunk.tokens().subspan(i, chunk.n()), numbered.new_spellings);
        numbered.new_sizes.push_back(static_cast<uint32_t>(numbered.new_spellings.size() - before));
      }
      numbered.codes.push_back(firsts[i]);
    }
  }
  return numbered;
}

}  // namespace lexcount
