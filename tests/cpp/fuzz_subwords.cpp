// libFuzzer target for the subword tokenizers. With a made-up vocabulary and table of replacements,
// a text's pieces must give the tokens of the whole text. The same tables, damaged, must be refused
// or be safe to use. tests/tokenizers/test_fuzz.py builds and runs it.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <map>

#include "bpe/compile.hpp"
#include "simd/dispatch.hpp"
#include "split/windows.hpp"
#include "subword/bert_splitter.hpp"
#include "subword/character_bpe.hpp"
#include "subword/unigram.hpp"
#include "subword/word_piece.hpp"

namespace {

using namespace lexcount;
using Ids = std::vector<uint32_t>;
using Bytes = std::vector<uint8_t>;

// The first six are the letters of every vocabulary.
constexpr std::u32string_view kAlphabet = U" ab,я中 \n\r\t\x01\u00A0▁#—\u0301\u0600\u200D😀가";
constexpr uint32_t kLetterCount = 6, kUnknownId = 0;

void require(bool holds) {
  if (!holds) std::abort();
}

std::u32string some_text(FuzzedDataProvider& input, int least, int most, size_t choices) {
  std::u32string text(input.ConsumeIntegralInRange(least, most), 0);
  for (char32_t& c : text) c = kAlphabet[input.ConsumeIntegral<uint8_t>() % choices];
  return text;
}

std::string utf8(std::u32string_view text) {
  std::string out;
  uint8_t bytes[4];
  for (const char32_t c : text) out.append(bytes, put_char(c, bytes));
  return out;
}

struct Packed {
  Bytes data;
  std::vector<int64_t> offsets = {0};

  explicit Packed(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      data.insert(data.end(), text.begin(), text.end());
      offsets.push_back(int64_t(data.size()));
    }
  }
  operator Strings() const {
    const std::span<const int64_t> bounds(offsets);
    return {data, bounds.first(bounds.size() - 1), bounds.subspan(1)};
  }
};

// In the format of darts-clone, with 256 units for the children of each node.
Bytes table_of_replacements(FuzzedDataProvider& input) {
  std::map<std::string, std::string> rules;
  for (int left = input.ConsumeIntegralInRange(0, 4); left > 0; --left) {
    const std::string from = utf8(some_text(input, 1, 2, kAlphabet.size()));
    rules[from] = utf8(some_text(input, 0, 2, kAlphabet.size()));
  }
  if (rules.empty()) return {};
  std::vector<uint32_t> units(512);
  units[0] = 256 << 10;
  std::string replacements;
  for (const auto& [from, to] : rules) {
    uint32_t block = 256, place = 0;
    for (const uint8_t byte : from) {
      if (units[place = block ^ byte] == 0) {
        units[place] = (place ^ uint32_t(units.size())) << 10 | byte;
        units.resize(units.size() + 256);
      }
      block = place ^ units[place] >> 10;
    }
    units[place] |= 0x100;
    units[block] = uint32_t(replacements.size()) | 1u << 31;
    (replacements += to) += '\0';
  }
  units.insert(units.begin(), uint32_t(4 * units.size()));
  Bytes table(4 * units.size());
  std::memcpy(table.data(), units.data(), table.size());
  table.insert(table.end(), replacements.begin(), replacements.end());
  return table;
}

struct MadeUp {
  enum Model { kWordPiece, kUnigram, kBpe } model;
  MarkerOptions options;
  std::vector<Literal> added;
  std::u32string neighbours;
  std::vector<double> scores = {-1};
  Fallback fallback{kUnknownId, {}};
  std::vector<CharacterBpeTokenizer::Letter> letters;
  Bytes image, replacements;

  explicit MadeUp(FuzzedDataProvider& input) : model(Model(input.ConsumeIntegralInRange(0, 2))) {
    const auto flag = [&] { return input.ConsumeBool(); };
    if (flag()) fallback.byte_ids.assign(256, 1);
    // Only the combinations that the loaders make.
    options = {flag(), Prefix(input.ConsumeIntegralInRange(0, 3)), flag(), flag(), flag(), flag(),
               true,   model == kBpe && !fallback.byte_ids.empty()};
    if (model == kUnigram) options.as_sentencepiece = false, options.splits = true;
    if (options.as_sentencepiece)
      options.drops_white_space = options.trims_end = options.splits = false;
    if (options.drops_white_space) options.splits = true;
    if (flag()) added.push_back({utf8(some_text(input, 1, 3, kAlphabet.size())), 99});
    if (options.as_sentencepiece && !added.empty() && added[0].text.find(' ') != std::string::npos)
      added = {};
    replacements = table_of_replacements(input);

    std::vector<std::u32string> tokens = {U""};
    for (const char32_t letter : kAlphabet.substr(0, kLetterCount)) tokens.push_back({letter});
    std::vector<int64_t> merges;
    for (int left = input.ConsumeIntegralInRange(0, 12); left > 0; --left) {
      const auto pick = [&] { return input.ConsumeIntegralInRange<size_t>(1, tokens.size() - 1); };
      const size_t a = pick(), b = pick();
      const std::u32string both = tokens[a] + tokens[b];
      if (both.size() > 40 || std::ranges::count(tokens, both)) continue;
      neighbours += {tokens[a].back(), tokens[b][0]};
      merges.insert(merges.end(), {int64_t(a), int64_t(b)});
      tokens.push_back(both);
    }
    std::vector<std::string> spellings;
    for (std::u32string& token : tokens) {
      scores.push_back(-0.1 * double(1 + scores.size() % 3));
      if (model == kBpe) {
        for (char32_t& c : token) c = 'A' + char32_t(kAlphabet.find(c));
      }
      spellings.push_back(utf8(token));
    }
    for (uint32_t i = 0; i < kLetterCount; ++i) letters.push_back({kAlphabet[i], 1, 'A' + i});
    const Packed packed(spellings);
    image = model == kBpe ? compile_vocabulary(packed, merges, false) : Trie::compile(packed);
  }

  std::unique_ptr<SubwordTokenizer> load() const {
    if (model == kWordPiece) {
      static std::shared_ptr<BertSplitter> berts[4];  // each takes a while to make
      auto& bert = berts[options.splits + 2 * options.trims_end];
      const BertOptions chosen{options.splits, options.trims_end, options.splits,
                               options.trims_end};
      if (!bert) bert = std::make_shared<BertSplitter>(chosen);
      return std::make_unique<WordPieceTokenizer>(bert, image, added.empty() ? U"" : U",", 0, 7);
    }
    const auto marker = std::make_shared<SpaceMarker>(options, replacements, added, neighbours);
    if (model == kUnigram)
      return std::make_unique<UnigramTokenizer>(marker, image, scores, fallback);
    return std::make_unique<CharacterBpeTokenizer>(marker, image, letters, fallback, true);
  }
};

Ids encode(const Tokenizer& tokenizer, const Kernel& kernel, const SplitRule& rule,
           const std::string& text, size_t window_bytes) {
  const Packed packed({text});
  Windows windows(kernel, rule, tokenizer.literals, window_bytes);
  const auto encoder = tokenizer.make_encoder(kernel);
  TokenLists lists;
  for (windows.start(packed); windows.next();) {
    if (windows.pieces().count > 0) encoder->encode(windows.text(), windows.pieces(), lists);
  }
  for (const uint32_t id : lists.tokens) require(id < encoder->token_limit());
  return {lists.tokens.begin(), lists.tokens.end()};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  MadeUp made_up(input);
  std::string text = utf8(some_text(input, 1, 70, kAlphabet.size()));
  const auto kernels = available_kernels();
  const Kernel& kernel = *kernels[input.ConsumeIntegral<uint8_t>() % kernels.size()];
  std::unique_ptr<SubwordTokenizer> tokenizer;
  try {
    tokenizer = made_up.load();
  } catch (const BadInput&) {
    return 0;  // it would be left to its library
  }
  const SplitRule whole{.cuts = Cuts::kNone, .marks_openings = tokenizer->rule.marks_openings};
  const Ids expected = encode(*tokenizer, kernel, whole, text, 1000);
  require(encode(*tokenizer, kernel, tokenizer->rule, text, 1000) == expected);
  require(encode(*tokenizer, kernel, tokenizer->rule, text, 1) == expected);
  if (input.remaining_bytes() == 0) return 0;

  const std::span letters(reinterpret_cast<uint8_t*>(made_up.letters.data()), 12 * kLetterCount);
  const std::span<uint8_t> tables[] = {made_up.image,
                                       made_up.replacements,
                                       letters,
                                       {reinterpret_cast<uint8_t*>(text.data()), text.size()}};
  for (int left = 4; left > 0 && input.remaining_bytes() > 0; --left) {
    const std::span<uint8_t> table = input.PickValueInArray(tables);
    if (table.empty()) continue;
    // Most of a table is zeros, so damage goes to a word that is not.
    size_t place = input.ConsumeIntegral<uint16_t>() % table.size();
    while (place > 0 && table[place] == 0) --place;
    table[std::min(place + input.ConsumeIntegral<uint8_t>() % 4, table.size() - 1)] =
        input.ConsumeIntegral<uint8_t>();
  }
  try {
    tokenizer = made_up.load();
    encode(*tokenizer, kernel, tokenizer->rule, text, 1000);
    if (Buffer<uint32_t> ids; made_up.model == MadeUp::kUnigram) {
      const auto& unigram = static_cast<const UnigramTokenizer&>(*tokenizer);
      std::optional<float> sum;
      for (int twice = 0; twice < 2; ++twice)
        unigram.encode_with_running_sum(Packed({text}), sum, ids);
    }
  } catch (const BadInput&) {
  }
  return 0;
}
