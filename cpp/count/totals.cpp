#include "count/totals.hpp"

#include <algorithm>

namespace lexcount {

constexpr size_t kAhead = 24;  // how far ahead to prefetch

Totals::GroupApart* Totals::apart_for(uint32_t group) {
  if (group >= standing_.size()) standing_.resize(size_t{group} + 1);
  uint8_t& standing = standing_[group];
  if (standing == 1 && group != group_ && apart_.size() < most_apart_) {
    standing = static_cast<uint8_t>(2 + apart_.size());
    apart_.emplace_back().group = group;
  }
  standing = std::max<uint8_t>(standing, 1);
  return standing > 1 ? &apart_[standing - 2] : nullptr;
}

void Totals::begin_batch(uint32_t group, Place place) {
  current_ = apart_for(group);
  std::vector<Place>& places = current_ ? current_->places : places_;
  if (!places.empty() && ((!current_ && group != group_) || place < places.back() ||
                          places.size() == size_t{1} << (64 - kOffsetBits))) {
    current_ ? publish(*current_) : publish();
    places.clear();
  }
  if (!current_) group_ = group;
  mark_ = Mark{places.size()} << kOffsetBits;
  places.push_back(place);
}

uint64_t Totals::end_batch() {
  const uint64_t tokens = mark_ % (Mark{1} << kOffsetBits);
  const Place place = (current_ ? current_->places : places_).back();
  merger_.add_batch(current_ ? current_->group : group_, place, tokens);
  return tokens;
}

size_t Totals::piece_bytes() const {
  size_t bytes = pieces_.bytes() + sightings_.bytes();
  for (const GroupApart& apart : apart_) bytes += apart.counts.bytes() + apart.sightings.bytes();
  return bytes;
}

void Totals::count(std::span<const uint32_t> numbers) {
  const size_t known = pieces_.size();
  pieces_.resize(lists_.bounds.size() - 1);
  for (size_t n = known; n < pieces_.size(); ++n) {
    pieces_[n] = std::min(lists_.length(static_cast<uint32_t>(n)), Tallied::kLong);
  }
  if (current_) return count_apart(numbers);

  Tallied tallied;
  for (size_t size; (size = std::min(numbers.size(), Tallied::kBatch)) > 0;) {
    kernel_.tally(pieces_.data(), numbers.data(), size, tallied);
    sightings_.reserve(sightings_.size() + tallied.notables);
    Sighting* sighting = sightings_.end();
    Mark mark = mark_;
    for (const uint32_t i : std::span(tallied.notable, tallied.notables)) {
      const uint32_t found = tallied.found[i];
      if (found < Tallied::kOnce) *sighting++ = {mark + tallied.positions[i], numbers[i]};
      if (found & Tallied::kLong) mark += lists_.length(numbers[i]);
    }
    mark_ = mark + tallied.tokens;
    sightings_.set_end(sighting);
    numbers = numbers.subspan(size);
  }
}

void Totals::count_apart(std::span<const uint32_t> numbers) {
  current_->counts.resize(pieces_.size());
  current_->sightings.reserve(current_->sightings.size() + numbers.size());
  Sighting* sighting = current_->sightings.end();
  const uint32_t* const bounds = lists_.bounds.data();
  uint16_t* const counts = current_->counts.data();
  Mark mark = mark_;
  LEXCOUNT_UNROLL
  for (size_t i = 0; i < numbers.size(); ++i) {
    // Other groups have pushed these counts out of the cache, and a wrong branch would wait for
    // one.
    prefetch(&counts[numbers[std::min(i + 2 * kAhead, numbers.size() - 1)]]);
    const uint32_t number = numbers[i];
    if (counts[number]++ == 0) *sighting++ = {mark, number};
    mark += bounds[number + 1] - bounds[number];
  }
  mark_ = mark;
  current_->sightings.set_end(sighting);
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

inline void Totals::add_to_types(const Sighting& sighting, uint64_t count) {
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

inline void Totals::send(uint32_t group, const std::vector<Place>& places, ByteView spelling,
                         TypeCount type, uint64_t documents) {
  const Position first{places[type.first >> kOffsetBits], type.first % (Mark{1} << kOffsetBits)};
  merger_.scatter({group, spelling, {type.count, documents, first}}, pending_);
}

void Totals::fold() {
  types_.resize(encoder_.token_limit());
  // Pieces are first spread into tokens, four at a time whatever their length, so that the loop
  // over those has no end to guess and can fetch ahead.
  constexpr size_t kUsual = 4, kAtOnce = 512;
  constexpr uint32_t kTurn = 1u << (32 - Tallied::kCountShift);
  uint32_t tokens[kAtOnce + kUsual], counts[kAtOnce + kUsual];
  Mark marks[kAtOnce + kUsual];
  size_t size = 0;
  const auto add_spread = [&] {
    seen_types_.reserve(seen_types_.size() + size + 1);
    uint32_t* seen = seen_types_.end();
    TypeCount* const types = types_.data();
    for (size_t i = 0; i < size; ++i) prefetch(&types[tokens[i]]);
    for (size_t i = 0; i < size; ++i) {
      TypeCount& type = types[tokens[i]];
      if (type.count == 0) type.first = marks[i], *seen++ = tokens[i];
      type.count += counts[i];
    }
    seen_types_.set_end(seen);
    size = 0;
  };
  for (const Sighting& sighting : sightings_) {
    uint32_t& tally = pieces_[sighting.number];
    const uint32_t count = tally < Tallied::kOnce ? kTurn : tally >> Tallied::kCountShift;
    tally %= Tallied::kOnce;
    const std::span<const uint32_t> list = lists_[sighting.number];
    if (is_the_piece(list)) {
      send(group_, places_, cache_.piece(sighting.number), {count, sighting.mark});
      continue;
    }
    for (size_t done = 0; done < list.size(); done += kUsual) {
      std::memcpy(tokens + size, list.data() + done, sizeof(uint32_t) * kUsual);
      for (size_t i = 0; i < kUsual; ++i) {
        counts[size + i] = count, marks[size + i] = sighting.mark + done + i;
      }
      if ((size += std::min(kUsual, list.size() - done)) >= kAtOnce) add_spread();
    }
  }
  add_spread();
  sightings_.clear();
}

void Totals::publish() {
  fold();
  send_types(group_, places_);
}

void Totals::publish(GroupApart& apart) {
  if (apart.sightings.empty()) return;
  send_types(group_, places_);  // the table of types serves one group at a time
  types_.resize(encoder_.token_limit());
  for (size_t i = 0; i < apart.sightings.size(); ++i) {
    // A group has only some of the pieces, so these tables are read at random.
    if (i + kAhead < apart.sightings.size()) {
      const Sighting* const next = &apart.sightings[i];
      prefetch(&lists_.bounds[next[kAhead].number]);
      prefetch(&apart.counts[next[kAhead].number]);
      if (spelled_) prefetch(cache_.address_of_piece(next[kAhead].number));
      prefetch(lists_[next[kAhead / 2].number].data());
      for (const uint32_t token : lists_[next[kAhead / 4].number]) prefetch(&types_[token]);
    }
    const Sighting& sighting = apart.sightings[i];
    const uint16_t narrow = std::exchange(apart.counts[sighting.number], 0);
    const uint64_t count = narrow ? narrow : uint64_t{1} << 16;
    if (is_the_piece(lists_[sighting.number])) {
      send(apart.group, apart.places, cache_.piece(sighting.number), {count, sighting.mark});
    } else {
      add_to_types(sighting, count);
    }
  }
  apart.sightings.clear();
  send_types(apart.group, apart.places);
}

void Totals::forget_groups_apart() {
  for (GroupApart& apart : apart_) {
    publish(apart);
    apart.counts = {}, apart.sightings = {};  // the group may never come back
  }
}

void Totals::send_types(uint32_t group, const std::vector<Place>& places) {
  const KeyTable* dictionary = encoder_.dictionary();
  for (size_t i = 0; i < seen_types_.size(); ++i) {
    if (i + kAhead < seen_types_.size()) {
      prefetch(&types_[seen_types_[i + kAhead]]);
      if (dictionary) prefetch(dictionary->address_of(seen_types_[i + kAhead]));
    }
    const uint32_t token = seen_types_[i];
    const TypeCount type = std::exchange(types_[token], {});
    const uint32_t id[8] = {token};  // with room to be overrun
    const ByteView spelling =
        dictionary ? (*dictionary)[token] : ByteView(reinterpret_cast<const uint8_t*>(id), 4);
    const uint64_t documents = spread_.empty() ? 0 : std::exchange(spread_[token].documents, 0);
    send(group, places, spelling, type, documents);
  }
  seen_types_.clear();
}

void Totals::forget_pieces() {
  forget_groups_apart();
  fold();
  pieces_.clear();
}

void Totals::forget_types() {
  forget_groups_apart();
  publish();
  pieces_.clear();
  types_.clear();
  spread_.clear();
}

void Totals::flush() {
  forget_groups_apart();
  publish();
  merger_.add(pending_);
}

}  // namespace lexcount
