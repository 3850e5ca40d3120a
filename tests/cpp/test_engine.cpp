// The engine without Python, for the sanitizers and for other processors under emulation.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "bpe/bpe_tokenizer.hpp"
#include "bpe/compile.hpp"
#include "count/counter.hpp"
#include "simd/dispatch.hpp"
#include "split/pretokens.hpp"
#include "split/safe_cut.hpp"
#include "support/errors.hpp"
#include "test_decoding.hpp"
#include "words/word_tokenizer.hpp"

namespace lexcount {
namespace {

using Row = std::tuple<int64_t, int64_t, std::string>;  // minus the count, first position, type
using Tokens = std::vector<std::string>;

int passed = 0, failed = 0;

void check(bool holds, const Kernel& kernel, const std::string& what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED on %s: %s\n", kernel.name, what.c_str());
}

ByteView view(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::string random_text(std::mt19937& random, size_t symbols) {
  static const Tokens kSymbols = {" ",  " ",      "  ",     "\n",     "\r\n", "\t", "a",  "b",
                                  "ab", "A",      "s",      "ll",     "1",    "23", "'",  "/",
                                  ".",  "(",      "=",      "é",      "Σ",    "я",  "中", "文",
                                  "，", "\u0301", "\u00a0", "\u3000", "😀",   "한", "’"};
  std::string text;
  for (size_t i = 0; i < symbols; ++i) {
    const std::string& symbol = kSymbols[random() % kSymbols.size()];
    for (size_t n = random() % 60 == 0 ? random() % 70 : 1; n > 0; --n) text += symbol;
  }
  return text;
}

// Every byte, and then pairs of earlier tokens that occur in the text.
Tokens random_vocabulary(std::mt19937& random, const std::string& text) {
  Tokens tokens;
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  for (size_t attempt = 0; attempt < 1500; ++attempt) {
    const std::string token =
        text.substr(random() % (text.size() - 9), 2 + random() % (1 + attempt / 200));
    if (std::find(tokens.begin(), tokens.end(), token) == tokens.end()) tokens.push_back(token);
  }
  return tokens;
}

BpeTokenizer make_bpe(const Tokens& vocabulary, const SplitRule& rule) {
  std::string data;
  std::vector<int64_t> offsets{0};
  for (const std::string& token : vocabulary)
    offsets.push_back(static_cast<int64_t>((data += token).size()));
  const Strings strings{
      view(data), {offsets.data(), vocabulary.size()}, {&offsets[1], vocabulary.size()}};
  return {compile_vocabulary(strings, std::nullopt, true), rule, {}};
}

// The definition of BPE, with no cache, no cuts and no tables. Tokens are ids in four bytes.
Tokens naive_bpe(const Tokens& vocabulary, const SplitRule& rule, const std::string& text) {
  std::map<std::string, uint32_t> ids;
  for (uint32_t id = 0; id < vocabulary.size(); ++id) ids[vocabulary[id]] = id;
  Tokens tokens;
  for (const uint8_t *p = view(text).data(), *end = p + text.size(); p < end;) {
    const uint8_t* start = std::exchange(p, pretoken_end(rule, p, end));
    Tokens parts{std::string(start, p)};
    if (!ids.count(parts[0])) {
      parts.clear();
      for (; start < p; ++start) parts.emplace_back(1, static_cast<char>(*start));
    }
    for (size_t best = 0; best != SIZE_MAX;) {
      uint32_t least = kNoToken;
      best = SIZE_MAX;
      for (size_t i = 0; i + 1 < parts.size(); ++i) {
        const auto found = ids.find(parts[i] + parts[i + 1]);
        if (found != ids.end() && found->second < least) least = found->second, best = i;
      }
      if (best == SIZE_MAX) break;
      parts[best] = vocabulary[least];
      parts.erase(parts.begin() + static_cast<ptrdiff_t>(best) + 1);
    }
    for (const std::string& part : parts)
      tokens.emplace_back(reinterpret_cast<const char*>(&ids[part]), 4);
  }
  return tokens;
}

std::vector<Row> table_of(const Tokens& tokens) {
  std::map<std::string, std::pair<int64_t, int64_t>> seen;
  for (size_t i = 0; i < tokens.size(); ++i)
    --seen.try_emplace(tokens[i], 0, i).first->second.first;
  std::vector<Row> rows;
  for (const auto& [token, tally] : seen) rows.emplace_back(tally.first, tally.second, token);
  std::sort(rows.begin(), rows.end());
  return rows;
}

struct Setting {
  size_t threads, chunk_bytes, window_bytes, table_bytes;
  bool in_full = true;  // with documents and the sequence, or with nothing but totals
};

template <class Work>
void in_parallel(size_t threads, size_t jobs, Work work) {
  std::atomic<size_t> next = 0;
  std::vector<std::thread> workers;
  for (size_t thread = 0; thread < threads; ++thread) {
    workers.emplace_back([&, thread] {
      for (size_t job; (job = next++) < jobs;) work(thread, job);
    });
  }
  for (std::thread& worker : workers) worker.join();
}

std::vector<Row> count(const Kernel& kernel, const Tokenizer& tokenizer, const std::string& text,
                       const Setting& setting) {
  std::vector<int64_t> cuts{0};
  while (static_cast<size_t>(cuts.back()) < text.size()) {
    const size_t from = static_cast<size_t>(cuts.back()) + setting.chunk_bytes;
    const auto cut = find_safe_cut(tokenizer.rule, tokenizer.literals, view(text), from);
    cuts.push_back(static_cast<int64_t>(cut.value_or(text.size())));
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> spill(std::tmpfile(), std::fclose);
  Merger merger(setting.table_bytes, setting.table_bytes, [&] { return fileno(spill.get()); });
  std::vector<std::unique_ptr<Counter>> counters(setting.threads);
  for (auto& counter : counters) {
    const CounterOptions options{setting.table_bytes, setting.window_bytes, setting.in_full, true,
                                 setting.in_full};
    counter = std::make_unique<Counter>(kernel, tokenizer, merger, options);
  }
  in_parallel(setting.threads, cuts.size() - 1, [&](size_t thread, size_t job) {
    counters[thread]->count({{view(text), {&cuts[job], 1}, {&cuts[job + 1], 1}},
                             {},
                             false,
                             0,
                             {0, job},
                             setting.in_full});
  });
  in_parallel(setting.threads, counters.size(), [&](size_t, size_t i) { counters[i]->flush(); });
  merger.seal();
  in_parallel(setting.threads, Merger::kHashBins, [&](size_t, size_t bin) { merger.combine(bin); });
  const TableLayout layout = merger.lay_out(true);
  std::string block(layout.size, 0);
  in_parallel(setting.threads, merger.ranges(), [&](size_t, size_t range) {
    merger.write(range, [&](uint64_t at, const void* data, size_t size) {
      std::memcpy(&block[at], data, size);
    });
  });
  std::vector<Row> rows;
  for (size_t i = 0; i < layout.rows; ++i) {
    const auto cell = [&](uint64_t column) { return load<uint64_t>(&block[column + 8 * i]); };
    const uint64_t begin = cell(layout.offsets), end = cell(layout.offsets + 8);
    rows.emplace_back(-static_cast<int64_t>(cell(layout.counts)), cell(layout.first_positions),
                      block.substr(layout.spellings + begin, end - begin));
  }
  return rows;
}

void check_everywhere(const Tokenizer& tokenizer, const std::string& text,
                      const std::vector<Row>& expected, const std::string& name) {
  constexpr Setting kSettings[] = {{1, 1 << 20, 1 << 15, 1 << 26},
                                   {4, 300, 57, 3000},
                                   {3, 1, 1, 1 << 26},
                                   {2, 5000, 1 << 15, 1 << 26, false},
                                   {4, 300, 57, 3000, false}};
  for (const Kernel* kernel : available_kernels()) {
    for (const Setting& setting : kSettings) {
      check(count(*kernel, tokenizer, text, setting) == expected, *kernel,
            name + " in chunks of " + std::to_string(setting.chunk_bytes));
    }
  }
}

// Damaged text must be refused at the right offset, and never read out of bounds.
void check_damage(const Tokenizer& tokenizer, std::mt19937& random) {
  for (const Kernel* kernel : available_kernels()) {
    Merger merger(1 << 26, 1 << 26, [] { return -1; });
    bool refused_all = true;
    for (const char* damage :
         {"\xFF", "\xD0", "\xE4\xB8", "\xED\xA0\x80", "\xC0\x80", "\xF4\x90\x80\x80", "\x80"}) {
      const std::string before = random_text(random, random() % 90);
      const std::string text = before + damage + random_text(random, random() % 3);
      const std::vector<uint8_t> exact(text.begin(), text.end());
      const int64_t bounds[] = {0, static_cast<int64_t>(text.size())};
      try {
        Counter(*kernel, tokenizer, merger, {})
            .count({{exact, {bounds, 1}, {bounds + 1, 1}}, {}, false, 0, {}, false});
        refused_all = false;
      } catch (const InvalidUtf8& error) {
        refused_all &= error.offset == before.size();
      }
    }
    check(refused_all, *kernel, "invalid UTF-8");
  }
}

void run() {
  std::mt19937 random(1);
  using enum Contractions;
  constexpr Cuts kCuts = Cuts::kPretokens;
  const std::map<std::string, SplitRule> rules = {
      {"GPT-2", {}},
      {"SmolLM", {kCuts, kLeading, false, false, false, false, true, 1}},
      {"Llama 3", {kCuts, kLeadingAnyCase, true, false, false, false, false, 3}},
      {"Qwen 3.5", {kCuts, kLeadingAnyCase, true, false, false, true, false, 1}},
      {"o200k", {kCuts, kTrailingAnyCase, true, true, true, false, false, 3}},
      {"Tekken", {kCuts, kNone, true, true, true, false, false, 1}}};
  for (const auto& [name, rule] : rules) {
    const std::string text = random_text(random, 6000);
    const Tokens vocabulary = random_vocabulary(random, text);
    const BpeTokenizer tokenizer = make_bpe(vocabulary, rule);
    check_everywhere(tokenizer, text, table_of(naive_bpe(vocabulary, rule, text)), name);
    check_damage(tokenizer, random);
  }
  // Python's tests hold the scalar kernel's words against an oracle.
  for (const Cuts cuts : {Cuts::kWords, Cuts::kWhitespace, Cuts::kCharacters}) {
    const WordTokenizer tokenizer(cuts, false);
    const std::string text = random_text(random, 12000);
    const auto expected =
        count(kScalarKernel, tokenizer, text, {1, text.size(), text.size(), 1 << 26});
    check(expected.size() > 20, kScalarKernel, "words are found");
    check_everywhere(tokenizer, text, expected,
                     "word rule " + std::to_string(static_cast<int>(cuts)));
    check_damage(tokenizer, random);
  }
}

}  // namespace
}  // namespace lexcount

int main() {
  lexcount::run();
  lexcount::check_decoding([](bool holds, const std::string& what) {
    lexcount::check(holds, lexcount::kScalarKernel, what);
  });
  for (const auto* kernel : lexcount::available_kernels()) std::printf("kernel %s\n", kernel->name);
  std::printf("%d checks held and %d did not\n", lexcount::passed, lexcount::failed);
  return lexcount::failed > 0;
}
