#include "bpe/compile.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "bpe/vocabulary.hpp"
#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

constexpr size_t kMaxTokenBytes = 4096;

struct Merge {
  uint32_t rank = kNoToken, id = kNoToken, left = kNoToken, right = kNoToken;
};

// The tokenizer's own rule for merging, slow and general.
class MergeRule {
 public:
  MergeRule(const Strings& tokens, std::optional<std::span<const int64_t>> merges)
      : listed_(merges.has_value()) {
    ids_.reserve(tokens.size());
    for (uint32_t id = 0; id < tokens.size(); ++id) {
      if (tokens[id].size() > kMaxTokenBytes) throw BadInput("a token is longer than 4,096 bytes");
      if (!tokens[id].empty()) ids_.emplace(as_string(tokens[id]), id);
    }
    for (size_t i = 0; merges && i + 1 < merges->size(); i += 2) {
      const auto left = static_cast<uint64_t>((*merges)[i]),
                 right = static_cast<uint64_t>((*merges)[i + 1]);
      if (left >= tokens.size() || right >= tokens.size()) throw BadInput("a merge names no token");
      ranks_[left << 32 | right] = static_cast<uint32_t>(i / 2);
    }
  }

  uint32_t id_of(ByteView bytes) const {
    const auto found = ids_.find(as_string(bytes));
    return found == ids_.end() ? kNoToken : found->second;
  }

  // Wherever a token is made, it is made by the last merge of its own bytes. So that one pair is
  // all that the fast tables need to hold.
  std::optional<Merge> last_merge(ByteView token) const {
    struct Part {
      uint32_t start, id;
      Merge with_next;
    };
    std::vector<Part> parts;
    for (uint32_t i = 0; i < token.size(); ++i)
      parts.push_back({i, id_of(token.subspan(i, 1)), {}});
    const auto consider = [&](size_t i) {
      if (i >= parts.size()) return;
      parts[i].with_next = {};
      if (i + 1 == parts.size()) return;
      const size_t end = i + 2 < parts.size() ? parts[i + 2].start : token.size();
      parts[i].with_next =
          merge(parts[i].id, parts[i + 1].id, token.first(end).subspan(parts[i].start));
    };
    for (size_t i = 0; i < parts.size(); ++i) consider(i);
    while (true) {
      const auto best = std::min_element(
          parts.begin(), parts.end(),
          [](const Part& a, const Part& b) { return a.with_next.rank < b.with_next.rank; });
      if (best->with_next.rank == kNoToken) return std::nullopt;
      if (parts.size() == 2) return best->with_next;
      const auto i = static_cast<size_t>(best - parts.begin());
      best->id = best->with_next.id;
      parts.erase(best + 1);
      consider(i - 1);
      consider(i);
    }
  }

 private:
  Merge merge(uint32_t left, uint32_t right, ByteView both) const {
    const uint32_t id = id_of(both);
    if (id == kNoToken || left == kNoToken || right == kNoToken) return {};
    if (!listed_) return {id, id, left, right};
    const auto found = ranks_.find(uint64_t{left} << 32 | right);
    return found == ranks_.end() ? Merge{} : Merge{found->second, id, left, right};
  }

  bool listed_;
  std::unordered_map<std::string_view, uint32_t> ids_;
  std::unordered_map<uint64_t, uint32_t> ranks_;
};

void mark_spanned_characters(ByteView token, VocabularyHeader& header) {
  const auto set = [](uint8_t* bits, uint32_t bit) { bits[bit / 8] |= 1 << bit % 8; };
  for (size_t i = 1; i < token.size(); ++i) {
    if (token[i] >> 4 != 0xE || !is_continuation(token[i - 1])) continue;
    uint64_t six = 0;
    for (size_t j = i < 3 ? 0 : i - 3; j < std::min(i + 3, token.size()); ++j) {
      six |= uint64_t{token[j]} << 8 * (j + 3 - i);
    }
    if (i >= 3 && i + 3 <= token.size()) {
      set(header.seams.spanned_pairs, spanned_pair_bit(six));
    } else {
      const uint32_t unknown_seconds = i + 1 == token.size() ? 64 : 1;
      for (uint32_t second = 0; second < unknown_seconds; ++second) {
        set(header.seams.spanned_bytes, spanned_bytes_bit(six) + second);
      }
    }
  }
}

struct Pair {
  uint32_t left, right, merged;
};

// Hash and displace: each bucket, the fullest first, tries displacements until its pairs all land
// on free slots.
bool place_pairs(const std::vector<Pair>& pairs, const VocabularyHeader& header,
                 std::vector<uint64_t>& slots, std::vector<uint16_t>& displacements) {
  constexpr uint64_t kFree = ~uint64_t{0};
  slots.assign(header.slots, kFree);
  displacements.assign(size_t{1} << header.bucket_bits, 0);
  const PairTable table{nullptr, nullptr, nullptr, header.slots, header.bucket_bits, header.salt};
  std::vector<std::vector<Pair>> buckets(displacements.size());
  for (const Pair& pair : pairs) buckets[pair_bucket(table, pair.left, pair.right)].push_back(pair);
  std::stable_sort(buckets.begin(), buckets.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (const std::vector<Pair>& bucket : buckets) {
    if (bucket.empty()) break;
    uint16_t& displacement = displacements[pair_bucket(table, bucket[0].left, bucket[0].right)];
    const auto slot = [&](size_t i) -> uint64_t& {
      return slots[pair_slot(table, bucket[i].left, bucket[i].right, displacement)];
    };
    for (size_t placed = 0; placed < bucket.size();) {
      if (const Pair& pair = bucket[placed]; slot(placed) == kFree) {
        slot(placed++) = pair_key(pair.left, pair.right) | pair.merged;
        continue;
      }
      while (placed > 0) slot(--placed) = kFree;
      if (++displacement == 0) return false;
    }
  }
  return true;
}

template <class T>
void append(std::vector<uint8_t>& out, const T* values, size_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(values);
  std::copy_n(bytes, count * sizeof(T), std::back_inserter(out));
}

}  // namespace

std::vector<uint8_t> compile_vocabulary(const Strings& tokens,
                                        std::optional<std::span<const int64_t>> merges,
                                        bool whole_first, CanonicalForm* canonical) {
  tokens.check();
  if (tokens.size() > 2'000'000) throw BadInput("the vocabulary has more than 2 million tokens");
  const MergeRule rule(tokens, merges);
  const auto header = std::make_unique<VocabularyHeader>();

  std::vector<Merge> reachable;
  std::vector<uint8_t> whole_tokens;
  for (uint32_t id = 0; id < tokens.size(); ++id) {
    const ByteView token = tokens[id];
    if (token.size() < 2 || rule.id_of(token) != id) continue;
    if (const std::optional<Merge> merge = rule.last_merge(token)) {
      reachable.push_back(*merge);
      mark_spanned_characters(token, *header);
    } else if (whole_first) {
      if (canonical) canonical->whole.push_back(id);
      const uint32_t fields[] = {id, static_cast<uint32_t>(token.size())};
      append(whole_tokens, fields, 2);
      append(whole_tokens, token.data(), token.size());
    }
  }
  std::sort(reachable.begin(), reachable.end(),
            [](const Merge& a, const Merge& b) { return a.rank < b.rank; });

  std::vector<uint32_t> ids, symbols(tokens.size());
  for (unsigned value = 0; value < 256; ++value) {
    const auto byte = static_cast<uint8_t>(value);
    ids.push_back(rule.id_of({&byte, 1}));
  }
  if (canonical) {
    canonical->bytes.assign(ids.begin(), ids.end());
    for (const Merge& merge : reachable) {
      canonical->merges.insert(canonical->merges.end(), {merge.left, merge.right, merge.id});
    }
  }
  for (const Merge& merge : reachable) ids.push_back(merge.id);
  for (uint32_t symbol = 0; symbol < ids.size(); ++symbol) {
    if (ids[symbol] != kNoToken) symbols[ids[symbol]] = symbol;
  }

  std::fill(std::begin(header->byte_pairs), std::end(header->byte_pairs), kNoSymbol);
  std::vector<Pair> pairs;
  for (const Merge& merge : reachable) {
    const uint32_t left = symbols[merge.left], right = symbols[merge.right];
    if (left < 256 && right < 256) header->byte_pairs[right << 8 | left] = symbols[merge.id];
    pairs.push_back({left, right, symbols[merge.id]});
  }
  header->magic = VocabularyHeader::kMagic;
  header->slots = static_cast<uint32_t>(pairs.size() * 9 / 8 + 16);
  header->bucket_bits = static_cast<uint32_t>(std::bit_width(pairs.size() / 4 + 1));
  header->symbols = static_cast<uint32_t>(ids.size());
  header->whole_bytes = whole_tokens.size();
  std::vector<uint64_t> slots;
  std::vector<uint16_t> displacements;
  for (uint32_t attempt = 1;; ++attempt) {
    header->salt = 0x27D4EB2F * attempt | 1;
    if (place_pairs(pairs, *header, slots, displacements)) break;
    if (attempt == 16) throw BadInput("the vocabulary's merges cannot be indexed");
  }

  std::vector<uint8_t> image;
  append(image, header.get(), 1);
  append(image, slots.data(), slots.size());
  append(image, ids.data(), ids.size());
  append(image, displacements.data(), displacements.size());
  append(image, whole_tokens.data(), whole_tokens.size());
  return image;
}

}  // namespace lexcount
