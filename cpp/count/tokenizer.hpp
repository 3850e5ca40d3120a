// What the counter needs of a tokenizer: where to cut, and the tokens of a piece.
#pragma once

#include <memory>

#include "count/token_cache.hpp"
#include "split/literals.hpp"
#include "split/rule.hpp"

namespace lexcount {

// In place of a number in the dictionary, where a piece is its own one token.
constexpr uint32_t kThePiece = 0;

// One thread's means of tokenising. Tokens are a model's ids, or numbers in the dictionary.
class Encoder {
 public:
  virtual ~Encoder() = default;

  // Adds a list of tokens for each piece. Throws InvalidUtf8.
  virtual void encode(const uint8_t* text, Pieces pieces, TokenLists& out) = 0;

  // The spelling of each type, unless tokens are a model's ids.
  virtual const KeyTable* dictionary() const { return nullptr; }
  // Lets one type have several numbers in it, which the merger will add up.
  virtual void allow_duplicates() {}
  // Lets it give kThePiece, which spares most words a second copy and a second count.
  virtual void allow_the_piece() {}
  // One more than the highest token so far.
  virtual uint32_t token_limit() const = 0;

  // The memory held by the dictionary and any cache, and the means to empty both.
  virtual size_t bytes() const = 0;
  virtual void forget() = 0;
};

// Immutable, and shared by all threads.
struct Tokenizer {
  virtual ~Tokenizer() = default;
  virtual std::unique_ptr<Encoder> make_encoder(const Kernel& kernel) const = 0;

  SplitRule rule;
  Literals literals;
};

}  // namespace lexcount
