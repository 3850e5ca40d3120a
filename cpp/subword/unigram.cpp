#include "subword/unigram.hpp"

#include <cmath>
#include <limits>

#include "split/windows.hpp"

namespace lexcount {
namespace {

// Finds the best tokens for all the words of a batch in one pass, by Viterbi's algorithm.
template <class Score>
class Lattice {
 public:
  explicit Lattice(const UnigramTokenizer& tokenizer)
      : tokenizer_(tokenizer), no_token_(static_cast<uint32_t>(tokenizer.scores.size() - 1)) {}

  // The sum starts at `carried`, and again at zero after each signal. Returns the last sum.
  Score search(std::span<const char32_t> characters, Score carried) {
    const size_t size = characters.size();
    codes_.resize(size + 1);
    for (size_t i = 0; i < size; ++i) codes_[i] = tokenizer_.trie.code_of(characters[i]);
    codes_[size] = 0;
    best_.resize(size + 1);
    last_.resize(size + 1);
    std::fill(best_.begin(), best_.end(), -std::numeric_limits<Score>::infinity());
    best_[0] = carried;
    for (size_t start = 0; start < size; start += kBlock) {
      const auto count = static_cast<uint32_t>(std::min(kBlock, size - start));
      find_matches(&codes_[start], count);
      extend_paths(&characters[start], start, count);
    }
    return best_[size];
  }

  // Appends the tokens of the best path, and calls `end_piece()` at each kEndOfPiece.
  template <class EndPiece>
  void write(std::span<const char32_t> characters, Buffer<uint32_t>& out, EndPiece end_piece) {
    // The codes are spent, so their room holds where the path's steps end.
    uint32_t* step = codes_.end();
    for (size_t end = characters.size(); end > 0; end -= last_[end].size) {
      *--step = static_cast<uint32_t>(end);
    }
    const Fallback& fallback = tokenizer_.fallback;
    const auto is_unknown = [&](uint32_t end) {
      const uint32_t id = last_[end].id;
      return id == fallback.unknown_id || id == no_token_;
    };
    for (; step < codes_.end(); ++step) {
      const Step first = last_[*step];
      if (first.id == kNoToken) {
        const char32_t signal = characters[*step - 1];
        if (signal == kEndOfPiece) end_piece();
        if (signal >= kFirstAdded) out.push_back(signal - kFirstAdded);
      } else if (!is_unknown(*step)) [[likely]] {
        out.push_back(first.id);
      } else {
        // A run of unknown text is one token. The unknown token's own spelling is such text too.
        const uint32_t begin = *step - first.size;
        while (step + 1 < codes_.end() && is_unknown(step[1])) ++step;
        if (fallback.byte_ids.empty() || (first.id != no_token_ && *step == begin + first.size)) {
          out.push_back(fallback.unknown_id);
          continue;
        }
        for (const char32_t c : characters.subspan(begin, *step - begin)) {
          fallback.spell(c, [&](uint32_t id) { out.push_back(id); });
        }
      }
    }
  }

 private:
  static constexpr size_t kBlock = 512;

  struct Step {
    uint32_t id, size;  // kNoToken for a signal
  };
  struct Match {
    Step step;
    uint32_t next;  // the one before it that starts at the same place, or 0
  };
  using Walk = Trie::Walk;

  // Lists the tokens that start at each of `count` places. One walk down the trie would wait for
  // each of its cache misses, so all walks take a step in each round, with no branch on the text.
  void find_matches(const uint32_t* codes, uint32_t count) {
    const Trie& trie = tokenizer_.trie;
    matches_.resize(count + 1);
    const double* const scores = tokenizer_.scores.data();
    const uint32_t root = trie[Trie::kRoot].base, no_token = no_token_;
    Match* matches = matches_.data();
    uint32_t walking = 0;
    // The walk stays in the list if the trie may go on with the next character.
    const auto step = [&](uint32_t start, uint32_t slot, bool found, uint32_t code) {
      const uint32_t goes_on = found & trie[slot].may_have_child(code);
      const uint32_t next = trie.slot_for(trie[slot].base, code) & -goes_on;
      prefetch(&trie[next]);
      walks_[walking] = {start, slot, next};
      walking += goes_on;
    };
    for (uint32_t start = 0; start < count; ++start) {
      const uint32_t slot = trie.slot_for(root, codes[start]);
      const bool found = trie[slot].parent == Trie::kRoot;
      // kNoToken is above every id.
      const uint32_t id = std::min(trie[slot].id | (uint32_t{found} - 1), no_token);
      prefetch(&scores[id]);
      first_[start] = start + 1;
      matches[start + 1] = {{id, 1}, 0};
      step(start, slot, found, codes[start + 1]);
    }
    for (uint32_t size = 2; walking > 0; ++size) {
      matches_.reserve(matches_.size() + walking);
      matches = matches_.data();
      auto matched = static_cast<uint32_t>(matches_.size());
      for (uint32_t i = 0, walked = std::exchange(walking, 0); i < walked; ++i) {
        const Walk walk = walks_[i];
        const uint32_t id = trie[walk.slot].id, before = first_[walk.start];
        const bool found = trie[walk.slot].parent == walk.node;
        const uint32_t is_token = found & (id != kNoToken);
        prefetch(&scores[id & -is_token]);
        matches[matched] = {{id, size}, before};
        first_[walk.start] = before + ((matched - before) & -is_token);
        matched += is_token;
        step(walk.start, walk.slot, found, codes[walk.start + size]);
      }
      matches_.resize(matched);
      longest_ = std::max(longest_, size);
    }
    match_scores_.resize(matches_.size());
    for (size_t i = 1; i < matches_.size(); ++i) {
      match_scores_[i] = static_cast<Score>(scores[matches[i].step.id]);
    }
  }

  // Of equal paths, that whose last token starts first is kept, as in both libraries.
  void extend_paths(const char32_t* characters, size_t offset, uint32_t count) {
    Score* const best = &best_[offset];
    Step* const last = &last_[offset];
    for (uint32_t start = 0; start < count; ++start) {
      if (characters[start] > kLastCharacter) {
        best[start + 1] = 0;
        last[start + 1] = {kNoToken, 1};
        continue;
      }
      if constexpr (std::is_same_v<Score, float>) rebase(offset + start);
      const Score so_far = best[start];
      for (uint32_t i = first_[start]; i != 0; i = matches_[i].next) {
        const Step step = matches_[i].step;
        const uint32_t end = start + step.size;
        const Score sum = match_scores_[i] + so_far;
        const uint64_t better = -uint64_t{sum > best[end]}, old = load<uint64_t>(&last[end]);
        last[end] = std::bit_cast<Step>(old ^ ((old ^ std::bit_cast<uint64_t>(step)) & better));
        best[end] = std::max(best[end], sum);
      }
    }
  }

  // sentencepiece moves its sum back to zero when it passes 100,000.
  void rebase(size_t at) {
    const Score sum = best_[at];
    if (std::abs(sum) <= 100'000) return;
    for (size_t i = at; i < std::min(at + longest_ + 1, best_.size()); ++i) best_[i] -= sum;
  }

  const UnigramTokenizer& tokenizer_;
  const uint32_t no_token_;  // the id in a step over a character that is no token
  uint32_t longest_ = 1;     // no match so far has more characters

  Buffer<uint32_t> codes_;
  Buffer<Score> best_;  // by place: the highest sum of a path that ends there, and its last step
  Buffer<Step> last_;

  Buffer<Match> matches_;
  Buffer<Score> match_scores_;
  uint32_t first_[kBlock];  // by place in the block: the longest match that starts there
  Walk walks_[kBlock];
};

class UnigramEncoder final : public SubwordEncoder {
 public:
  explicit UnigramEncoder(const UnigramTokenizer& tokenizer)
      : SubwordEncoder(tokenizer), lattice_(tokenizer) {}

 private:
  void encode_words(std::span<const char32_t> characters, TokenLists& out) override {
    lattice_.search(characters, 0);
    lattice_.write(characters, out.tokens, [&] { out.close(); });
  }

  Lattice<double> lattice_;
};

}  // namespace

UnigramTokenizer::UnigramTokenizer(std::shared_ptr<const SpaceMarker> words, ByteView compiled_trie,
                                   std::span<const double> token_scores, Fallback lacking)
    : SubwordTokenizer(words),
      marker(*words),
      trie(compiled_trie),
      scores(token_scores.begin(), token_scores.end()),
      fallback(std::move(lacking)) {
  fallback.include_in(*this);
  id_limit = std::max(id_limit, trie.id_limit());
  // No sum may overflow, since a path that is not finite would never be chosen.
  if (scores.size() <= std::max(trie.id_limit(), fallback.unknown_id + 1) ||
      !std::ranges::all_of(scores, [](double score) { return std::abs(score) < 1e20; })) {
    throw BadInput("a token has no score, or one that is past 1e20");
  }
}

std::unique_ptr<Encoder> UnigramTokenizer::make_encoder(const Kernel&) const {
  return std::make_unique<UnigramEncoder>(*this);
}

std::vector<int64_t> UnigramTokenizer::encode_with_running_sum(const Strings& texts,
                                                               Buffer<uint32_t>& ids) const {
  texts.check();
  std::vector<int64_t> bounds = {0};
  Characters characters;
  Lattice<float> lattice(*this);
  for (size_t i = 0; i < texts.size(); ++i) {
    const ByteView text = texts[i];
    if (const size_t valid = valid_prefix(text); valid < text.size()) {
      throw InvalidUtf8(static_cast<size_t>(texts.begins[i]) + valid);
    }
    // Every path passes through each cut, so only the sum need go from one part to the next.
    float sum = 0;
    for (size_t done = 0; done < text.size();) {
      const ByteView part = up_to_safe_cut(rule, literals, text.subspan(done), 4096);
      characters.clear();
      marker.append(part, done == 0, characters);
      sum = lattice.search(characters, sum);
      lattice.write(characters, ids, [] {});
      done += part.size();
    }
    bounds.push_back(static_cast<int64_t>(ids.size()));
  }
  return bounds;
}

}  // namespace lexcount
