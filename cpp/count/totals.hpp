// One thread's counts, first by piece and then by type, until they are handed to the merger.
#pragma once

#include <span>
#include <vector>

#include "count/tokenizer.hpp"
#include "merge/merger.hpp"

namespace lexcount {

class Totals {
 public:
  Totals(const TokenLists& lists, const Encoder& encoder, Merger& merger)
      : lists_(lists), encoder_(encoder), merger_(merger) {}

  // A piece's first sight is its first position only while batches come in order and are of one
  // group, so this publishes what it has whenever they are not.
  void begin_batch(uint32_t group, Place place);
  // Returns the batch's tokens.
  uint64_t end_batch();

  // Counts pieces by the numbers of their lists.
  void count(std::span<const uint32_t> numbers);

  // Notes tokens of the current document, and returns how many were new to it.
  uint64_t count_in_document(std::span<const uint32_t> tokens);
  void end_document() { ++document_; }

  // Moves counts from pieces to types, after which the lists may be cleared.
  void forget_pieces();
  // Moves them on towards the merger, after which the dictionary may be cleared too.
  void forget_types();
  // Leaves nothing unsent.
  void flush();

  size_t piece_bytes() const { return pieces_.bytes() + sightings_.bytes(); }
  size_t type_bytes() const { return types_.bytes() + seen_types_.bytes() + spread_.bytes(); }

 private:
  // An index into `places_`, and below it an offset in that batch.
  using Mark = uint64_t;
  static constexpr unsigned kOffsetBits = 44;

  struct PieceCount {
    uint32_t count, tokens;
  };
#pragma pack(push, 4)
  struct Sighting {
    Mark mark;
    uint32_t number;
  };
#pragma pack(pop)
  struct TypeCount {
    uint64_t count;
    Mark first;
  };
  struct Spread {
    uint64_t documents, last_document;
  };

  void fold();
  void publish();

  const TokenLists& lists_;
  const Encoder& encoder_;
  Merger& merger_;

  uint32_t group_ = 0;
  std::vector<Place> places_;
  Mark mark_ = 0;
  uint64_t unfolded_ = 0, document_ = 1;

  Buffer<PieceCount> pieces_;
  Buffer<Sighting> sightings_;  // pieces with a count, in the order of their first sight
  Buffer<TypeCount> types_;
  Buffer<uint32_t> seen_types_;
  Buffer<Spread> spread_;
  Scatter pending_{Merger::kHashBins};
};

}  // namespace lexcount
