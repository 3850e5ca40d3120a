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
    best_.resize(size + 2);
    last_.resize(size + 2);
    std::fill(best_.begin(), best_.end(), kNever);
    best_[0] = carried;
    for (size_t start = 0; start < size; start += kBlock) {
      const auto count = static_cast<uint32_t>(std::min(kBlock, size - start));
      find_matches(&codes_[start], count);
      extend_paths(&characters[start], start, count);
    }
    return best_[size];
  }

  // Appends the tokens of the best path, and calls `end_piece(tokens so far)` at each kEndOfPiece.
  template <class EndPiece>
  void write(std::span<const char32_t> characters, Buffer<uint32_t>& out, EndPiece end_piece) {
    // The codes are spent, so their room holds where the path's steps end.
    uint32_t *const path_end = codes_.end(), *step = path_end;
    const Step* const last = last_.data();
    for (size_t end = characters.size(); end > 0; end -= last[end].size) {
      *--step = static_cast<uint32_t>(end);
    }
    const Fallback& fallback = tokenizer_.fallback;
    const uint32_t unknown_id = fallback.unknown_id, no_token = no_token_;
    out.reserve(out.size() + characters.size() * (fallback.byte_ids.empty() ? 1 : 4));
    uint32_t* written = out.end();
    for (; step < path_end; ++step) {
      const Step first = last[*step];
      if (first.id < no_token && first.id != unknown_id) [[likely]] {
        *written++ = first.id;
      } else if (first.id == kNoToken) {
        const char32_t signal = characters[*step - 1];
        if (signal == kEndOfPiece) end_piece(static_cast<size_t>(written - out.data()));
        if (signal >= kFirstAdded) *written++ = signal - kFirstAdded;
      } else {
        // A run of unknown text is one token. The unknown token's own spelling is such text too.
        const uint32_t begin = *step - first.size;
        const auto is_unknown = [&](uint32_t id) { return id == unknown_id || id == no_token; };
        while (step + 1 < path_end && is_unknown(last[step[1]].id)) ++step;
        if (fallback.byte_ids.empty() || (first.id != no_token && *step == begin + first.size)) {
          *written++ = unknown_id;
          continue;
        }
        for (const char32_t c : characters.subspan(begin, *step - begin)) {
          fallback.spell(c, [&](uint32_t id) { *written++ = id; });
        }
      }
    }
    out.set_end(written);
  }

 private:
  static constexpr size_t kBlock = 512;
  static constexpr Score kNever = -std::numeric_limits<Score>::infinity();

  struct Step {
    uint32_t id, size;  // kNoToken for a signal
  };
  // Every place has room for tokens of one and two characters, which then need no branch.
  struct Place {
    Score single_score, pair_score;
    uint32_t single_id, pair_id;
    uint32_t longest;  // the first of its list of longer matches, or 0
  };
  struct Match {
    Step step;
    uint32_t next;
  };
  using Walk = Trie::Walk;

  // Finds the tokens that start at each of `count` places. One walk down the trie would wait for
  // each of its cache misses, so all walks take a step in each round, with no branch on the text.
  void find_matches(const uint32_t* codes, uint32_t count) {
    const Trie& trie = tokenizer_.trie;
    const double* const scores = tokenizer_.scores.data();
    uint32_t walking = 0;
    // The walk stays in the list if the trie may go on with the next character.
    const auto step = [&](uint32_t start, uint32_t slot, const Trie::Node& node, bool found,
                          uint32_t code) {
      const uint32_t goes_on = found & node.may_have_child(code);
      const uint32_t next = trie.slot_for(node.base, code) & -goes_on;
      prefetch(&trie[next]);
      walks_[walking] = {start, slot, next};
      walking += goes_on;
    };
    // Takes the next step of each walk, and calls `found(start, id, 1 if that is a token)`.
    const auto round = [&](uint32_t size, auto found) {
      for (uint32_t i = 0, walked = std::exchange(walking, 0); i < walked; ++i) {
        const Walk walk = walks_[i];
        const Trie::Node& node = trie[walk.slot];
        const bool is_child = node.parent == walk.node;
        const uint32_t is_token = is_child & (node.id != kNoToken);
        prefetch(&scores[node.id & -is_token]);
        found(walk.start, node.id, is_token);
        step(walk.start, walk.slot, node, is_child, codes[walk.start + size]);
      }
      longest_ = std::max(longest_, size);
    };

    const UnigramTokenizer::Single* const singles = tokenizer_.singles.data();
    for (uint32_t start = 0; start < count; ++start) {
      const UnigramTokenizer::Single& single = singles[codes[start]];
      places_[start] = {static_cast<Score>(single.score), kNever, single.node.id, 0, 0};
      step(start, single.slot, single.node, true, codes[start + 1]);
    }
    uint32_t pairs = 0;
    round(2, [&](uint32_t start, uint32_t id, uint32_t is_token) {
      places_[start].pair_id = id;
      pair_starts_[pairs] = start;
      pairs += is_token;
    });
    matches_.resize(1);
    uint32_t size = 2;
    while (walking > 0) {
      ++size;
      matches_.reserve(matches_.size() + walking);
      Match* const matches = matches_.data();
      auto matched = static_cast<uint32_t>(matches_.size());
      round(size, [&](uint32_t start, uint32_t id, uint32_t is_token) {
        const uint32_t before = places_[start].longest;
        matches[matched] = {{id, size}, before};
        places_[start].longest = before + ((matched - before) & -is_token);
        matched += is_token;
      });
      matches_.resize(matched);
    }
    for (const uint32_t start : std::span(pair_starts_, pairs)) {
      places_[start].pair_score = static_cast<Score>(scores[places_[start].pair_id]);
    }
  }

  // Of equal paths, that whose last token starts first is kept, as in both libraries.
  void extend_paths(const char32_t* characters, size_t offset, uint32_t count) {
    Score* const best = &best_[offset];
    Step* const last = &last_[offset];
    const Match* const matches = matches_.data();
    const double* const scores = tokenizer_.scores.data();
    for (size_t start = 0; start < count; ++start) {
      if (characters[start] > kLastCharacter) {
        best[start + 1] = 0;
        last[start + 1] = {kNoToken, 1};
        continue;
      }
      if constexpr (std::is_same_v<Score, float>) rebase(offset + start);
      const auto extend = [&, so_far = best[start]](Step step, Score score) {
        const size_t end = start + step.size;
        const Score sum = score + so_far, old_sum = best[end];
        const uint64_t better = -uint64_t{sum > old_sum}, old = load<uint64_t>(&last[end]);
        last[end] = std::bit_cast<Step>(old ^ ((old ^ std::bit_cast<uint64_t>(step)) & better));
        best[end] = sum > old_sum ? sum : old_sum;
      };
      const Place& place = places_[start];
      extend({place.single_id, 1}, place.single_score);
      extend({place.pair_id, 2}, place.pair_score);
      for (uint32_t i = place.longest; i != 0; i = matches[i].next) {
        extend(matches[i].step, static_cast<Score>(scores[matches[i].step.id]));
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
  Place places_[kBlock];
  uint32_t pair_starts_[kBlock];
  Walk walks_[kBlock];
};

class UnigramEncoder final : public SubwordEncoder {
 public:
  explicit UnigramEncoder(const UnigramTokenizer& tokenizer)
      : SubwordEncoder(tokenizer), lattice_(tokenizer) {}

 private:
  void encode_words(std::span<const char32_t> characters, TokenLists& out) override {
    lattice_.search(characters, 0);
    lattice_.write(characters, out.tokens, [&](size_t end) { out.close_at(end); });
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
  const auto no_token = static_cast<uint32_t>(scores.size() - 1);
  for (uint32_t code = 0; code < trie.code_limit(); ++code) {
    const uint32_t slot = trie.slot_for(trie[Trie::kRoot].base, code);
    Trie::Node node = trie[slot].parent == Trie::kRoot ? trie[slot] : Trie::Node();
    node.id = std::min(node.id, no_token);
    singles.push_back({node, scores[node.id], slot});
  }
}

std::unique_ptr<Encoder> UnigramTokenizer::make_encoder(const Kernel&) const {
  return std::make_unique<UnigramEncoder>(*this);
}

std::vector<int64_t> UnigramTokenizer::encode_with_running_sum(const Strings& texts,
                                                               std::optional<float>& sum,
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
    const bool opens = i > 0 || !sum;
    if (opens) sum = 0;
    for (size_t done = 0; done < text.size();) {
      const ByteView part = up_to_safe_cut(rule, literals, text.subspan(done), 4096);
      characters.clear();
      marker.append(part, opens && done == 0, characters);
      sum = lattice.search(characters, *sum);
      lattice.write(characters, ids, [](size_t) {});
      done += part.size();
    }
    bounds.push_back(static_cast<int64_t>(ids.size()));
  }
  return bounds;
}

}  // namespace lexcount
