// One thread's counts, first by piece and then by type, until they are handed to the merger.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "count/tokenizer.hpp"
#include "merge/merger.hpp"

namespace lexcount {

class Totals {
 public:
  Totals(const Kernel& kernel, const TokenCache& cache, const Encoder& encoder, Merger& merger,
         bool count_documents)
      : kernel_(kernel),
        cache_(cache),
        lists_(cache.lists()),
        encoder_(encoder),
        merger_(merger),
        most_apart_(count_documents ? 0 : 64) {}

  // A piece's first sight is its first position only while batches come in order and are of one
  // group, so this publishes what it has whenever they are not. Groups that keep coming back, as
  // they do where rows are grouped by a field, are counted apart instead.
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

  size_t piece_bytes() const;
  size_t type_bytes() const { return types_.bytes() + seen_types_.bytes() + spread_.bytes(); }

 private:
  // An index into `places_`, and below it an offset in that batch.
  using Mark = uint64_t;
  static constexpr unsigned kOffsetBits = 44;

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

  // The pieces of one group. Counts are narrow, so that many groups fit in the processor's cache.
  // One that wraps to zero is sighted anew, so each further sighting stands for 65,536.
  struct GroupApart {
    uint32_t group;
    std::vector<Place> places;
    Buffer<uint16_t> counts;
    Buffer<Sighting> sightings;
  };

  GroupApart* apart_for(uint32_t group);
  void count_apart(std::span<const uint32_t> numbers);
  void add_to_types(const Sighting& sighting, uint64_t count);
  bool is_the_piece(std::span<const uint32_t> list) const {
    return spelled_ && list.size() == 1 && list[0] == kThePiece;
  }
  void fold();
  void send(uint32_t group, const std::vector<Place>& places, ByteView spelling, TypeCount type,
            uint64_t documents = 0);
  void send_types(uint32_t group, const std::vector<Place>& places);
  void publish();
  void publish(GroupApart& apart);
  void forget_groups_apart();

  const Kernel& kernel_;
  const TokenCache& cache_;
  const TokenLists& lists_;
  const Encoder& encoder_;
  Merger& merger_;
  const bool spelled_ = encoder_.dictionary() != nullptr;  // and so tokens are no model's ids

  uint32_t group_ = 0;
  std::vector<Place> places_;
  Mark mark_ = 0;
  uint64_t document_ = 1;

  // Tallies, as the kernel keeps them. A count that wraps to zero is sighted anew, so each further
  // sighting stands for one whole turn.
  Buffer<uint32_t> pieces_;
  Buffer<Sighting> sightings_;  // pieces with a count, in the order of their first sight
  const size_t most_apart_;
  std::deque<GroupApart> apart_;
  GroupApart* current_ = nullptr;  // of this batch, if its group is counted apart
  std::vector<uint8_t> standing_;  // by group: 0 if not met yet, 1 if met, or 2 + its index above
  Buffer<TypeCount> types_;
  Buffer<uint32_t> seen_types_;
  Buffer<Spread> spread_;
  Scatter pending_{Merger::kHashBins};
};

}  // namespace lexcount
