// libFuzzer target for the vocabulary loaders. A made-up vocabulary must compile to an image that
// merges as the plain definition does; that image, damaged, must be refused or be safe to use.
// tests/tokenizers/test_fuzz.py builds and runs it.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "bpe/bpe_tokenizer.hpp"
#include "bpe/compile.hpp"
#include "simd/dispatch.hpp"
#include "support/errors.hpp"

namespace {

using namespace lexcount;
using Ids = std::vector<uint32_t>;

void require(bool holds) {
  if (!holds) std::abort();
}

struct MadeUp {
  std::vector<std::string> tokens = {"a", "b", "\xE4", "\xB8", "\x80"};
  std::vector<int64_t> merges;
  bool listed, whole_first;

  explicit MadeUp(FuzzedDataProvider& input)
      : listed(input.ConsumeBool()), whole_first(input.ConsumeBool()) {
    for (int left = input.ConsumeIntegralInRange(0, 24); left > 0; --left) {
      const size_t a = input.ConsumeIntegralInRange<size_t>(0, tokens.size() - 1);
      const size_t b = input.ConsumeIntegralInRange<size_t>(0, tokens.size() - 1);
      const std::string both = tokens[a] + tokens[b];
      const bool is_junk = input.ConsumeIntegralInRange(0, 7) == 7 || both.size() > 80;
      tokens.push_back(is_junk ? input.ConsumeRandomLengthString(5) : both);
      const size_t rank = input.ConsumeIntegralInRange<size_t>(0, merges.size() / 2);
      merges.insert(merges.end() - 2 * rank, {int64_t(a), int64_t(b)});
    }
  }

  std::vector<uint8_t> compile() const {
    std::vector<uint8_t> data;
    std::vector<int64_t> offsets = {0};
    for (const std::string& token : tokens) {
      data.insert(data.end(), token.begin(), token.end());
      offsets.push_back(int64_t(data.size()));
    }
    const std::span<const int64_t> bounds(offsets), pairs(merges);
    return compile_vocabulary({data, bounds.first(tokens.size()), bounds.subspan(1)},
                              listed ? std::optional(pairs) : std::nullopt, whole_first);
  }

  uint32_t id_of(const std::string& token) const {
    const auto found = std::find(tokens.begin(), tokens.end(), token);
    return found == tokens.end() ? kNoToken : uint32_t(found - tokens.begin());
  }

  uint32_t rank_of(uint32_t left, uint32_t right) const {
    const uint32_t both = id_of(tokens[left] + tokens[right]);
    if (!listed || both == kNoToken) return both;
    for (size_t i = merges.size(); i > 0; i -= 2) {
      if (merges[i - 2] == left && merges[i - 1] == right) return uint32_t(i);
    }
    return kNoToken;
  }

  Ids merge_plainly(const std::string& word) const {
    if (whole_first && id_of(word) != kNoToken) return {id_of(word)};
    Ids ids;
    for (const char byte : word) ids.push_back(id_of({byte}));
    while (true) {
      size_t place = 0;
      uint32_t best = kNoToken;
      for (size_t i = 1; i < ids.size(); ++i) {
        if (const uint32_t rank = rank_of(ids[i - 1], ids[i]); rank < best) best = rank, place = i;
      }
      if (place == 0) return ids;
      ids[place - 1] = id_of(tokens[ids[place - 1]] + tokens[ids[place]]);
      ids.erase(ids.begin() + place);
    }
  }
};

Ids encode(ByteView image, const Kernel& kernel, std::string word) {
  const BpeTokenizer tokenizer(image, {}, {});
  const auto encoder = tokenizer.make_encoder(kernel);
  PieceList pieces;
  pieces.add(0, word.size());
  word.append(64, ' ');
  TokenLists lists;
  encoder->encode(reinterpret_cast<const uint8_t*>(word.data()), pieces, lists);
  for (const uint32_t id : lists[1]) require(id < encoder->token_limit());
  return {lists[1].begin(), lists[1].end()};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const MadeUp vocabulary(input);
  std::string word;
  for (int left = input.ConsumeIntegralInRange(1, 70); left > 0; --left) {
    word += input.PickValueInArray<const char*>({"a", "b", "一", "丸"});
  }
  const auto kernels = available_kernels();
  const Kernel& kernel = *kernels[input.ConsumeIntegral<uint8_t>() % kernels.size()];
  std::vector<uint8_t> image = vocabulary.compile();
  require(encode(image, kernel, word) == vocabulary.merge_plainly(word));

  // Most of an image is sparse tables, so damage goes to its two ends and to the word's own pairs.
  while (input.remaining_bytes() > 0) {
    const size_t near = input.ConsumeIntegralInRange<size_t>(0, 1500);
    const size_t pair = offsetof(VocabularyHeader, byte_pairs) + 4 * ('a' << 8 | 'a');
    image[input.PickValueInArray({near % 32, image.size() - 1 - near, pair + near % 8})] =
        input.ConsumeIntegral<uint8_t>();
  }
  try {
    encode(image, kernel, word);
  } catch (const BadInput&) {
  }
  return 0;
}
