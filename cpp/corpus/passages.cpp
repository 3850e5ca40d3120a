#include "corpus/passages.hpp"

#include <algorithm>

namespace lexcount {

void hash_spellings(const Strings& spellings, std::span<uint32_t> hashes) {
  spellings.check();
  for (size_t i = 0; i < spellings.size(); ++i) {
    hashes[i] = static_cast<uint32_t>(hash_exactly(spellings[i], 0));
  }
}

void content_keys(const Passages& passages, std::span<const uint32_t> type_hashes,
                  std::span<uint64_t> keys) {
  passages.check();
  for (size_t i = 0; i < passages.size(); ++i) {
    // A sum has no chain from one token to the next, and the odd weights make order count.
    uint64_t sum = 0, weight = 1;
    for (const uint32_t rank : passages[i]) {
      if (rank >= type_hashes.size()) throw std::out_of_range("a rank has no type");
      sum += type_hashes[rank] * weight;
      weight += 2;
    }
    const uint64_t key = mix(sum ^ mix(weight, kGoldenRatio), kGoldenRatio);
    keys[i] = key;
  }
}

void shuffle_within(const Passages& passages, std::span<const uint64_t> keys,
                    std::span<uint32_t> shuffled) {
  passages.check();
  if (keys.size() != passages.size()) throw std::out_of_range("each passage needs a key");
  for (size_t i = 0; i < passages.size(); ++i) {
    const auto tokens = passages[i];
    if (tokens.size() >> 32) throw std::out_of_range("a passage is too long to shuffle");
    uint32_t* const out = shuffled.data() + passages.offsets[i];
    uint64_t state = keys[i];
    // Fisher and Yates, inside out: each token takes a random place among those so far.
    for (size_t next = 0; next < tokens.size(); ++next) {
      state += kGoldenRatio;
      const uint64_t random = mix(state, state ^ 0xD6E8FEB86659FD93);
      const size_t place =
          ((random >> 32) * (next + 1) + ((random << 32 >> 32) * (next + 1) >> 32)) >> 32;
      out[next] = out[place];
      out[place] = tokens[next];
    }
  }
}

void tally_passages(const Passages& passages, std::span<const int64_t> positions,
                    std::span<int64_t> counts, std::span<int64_t> first_positions) {
  passages.check();
  if (positions.size() != passages.size() || counts.size() != first_positions.size()) {
    throw std::out_of_range("the tables do not match the passages");
  }
  for (size_t i = 0; i < passages.size(); ++i) {
    int64_t position = positions[i];
    for (const uint32_t rank : passages[i]) {
      if (rank >= counts.size()) throw std::out_of_range("a rank has no type");
      ++counts[rank];
      first_positions[rank] = std::min(first_positions[rank], position++);
    }
  }
}

}  // namespace lexcount
