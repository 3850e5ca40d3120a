#include "count/totals.hpp"

namespace lexcount {

void Totals::begin_batch(uint32_t group, Place place) {
  if (!places_.empty() && (group != group_ || place < places_.back() ||
                           places_.size() == size_t{1} << (64 - kOffsetBits))) {
    publish();
    places_.clear();
  }
  group_ = group;
  mark_ = Mark{places_.size()} << kOffsetBits;
  places_.push_back(place);
}

uint64_t Totals::end_batch() {
  const uint64_t tokens = mark_ % (Mark{1} << kOffsetBits);
  merger_.add_batch(group_, places_.back(), tokens);
  return tokens;
}

void Totals::count(std::span<const uint32_t> numbers) {
  // Folding in time lets a piece's count be 32 bits wide.
  if ((unfolded_ += numbers.size()) >= uint64_t{1} << 31) fold();
  const size_t known = pieces_.size();
  pieces_.resize(lists_.bounds.size() - 1);
  for (size_t n = known; n < pieces_.size(); ++n)
    pieces_[n] = {0, lists_.length(static_cast<uint32_t>(n))};

  sightings_.reserve(sightings_.size() + numbers.size());
  Sighting* sighting = sightings_.end();
  PieceCount* const pieces = pieces_.data();
  Mark mark = mark_;
  LEXCOUNT_UNROLL
  for (const uint32_t number : numbers) {
    PieceCount& piece = pieces[number];
    if (piece.count++ == 0) [[unlikely]] {
      *sighting++ = {mark, number};
    }
    mark += piece.tokens;
  }
  mark_ = mark;
  sightings_.set_end(sighting);
}

uint64_t Totals::count_in_document(std::span<const uint32_t> tokens) {
  spread_.resize(encoder_.token_limit());
  Spread* const spread = spread_.data();
  const uint64_t document = document_;
  uint64_t types = 0;
  for (const uint32_t token : tokens) {
    const bool is_new = spread[token].last_document != document;
    spread[token].documents += is_new;
    spread[token].last_document = document;
    types += is_new;
  }
  return types;
}

void Totals::fold() {
  types_.resize(encoder_.token_limit());
  for (const Sighting& sighting : sightings_) {
    const uint64_t count = std::exchange(pieces_[sighting.number].count, 0);
    Mark mark = sighting.mark;
    for (const uint32_t token : lists_[sighting.number]) {
      TypeCount& type = types_[token];
      if (type.count == 0) {
        type.first = mark;
        seen_types_.push_back(token);
      }
      type.count += count;
      ++mark;
    }
  }
  sightings_.clear();
  unfolded_ = 0;
}

void Totals::publish() {
  fold();
  const KeyTable* dictionary = encoder_.dictionary();
  for (const uint32_t token : seen_types_) {
    const TypeCount type = std::exchange(types_[token], {});
    const uint32_t id[8] = {token};  // with room to be overrun
    const ByteView spelling =
        dictionary ? (*dictionary)[token] : ByteView(reinterpret_cast<const uint8_t*>(id), 4);
    const uint64_t documents = spread_.empty() ? 0 : std::exchange(spread_[token].documents, 0);
    const Position first{places_[type.first >> kOffsetBits], type.first % (Mark{1} << kOffsetBits)};
    merger_.scatter({group_, spelling, {type.count, documents, first}}, pending_);
  }
  seen_types_.clear();
}

void Totals::forget_pieces() {
  fold();
  pieces_.clear();
}

void Totals::forget_types() {
  publish();
  pieces_.clear();
  types_.clear();
  spread_.clear();
}

void Totals::flush() {
  publish();
  merger_.add(pending_);
}

}  // namespace lexcount
