#include "split/windows.hpp"

#include <algorithm>

#include "split/safe_cut.hpp"
#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

void Windows::start(const Strings& strings) {
  strings.check();
  strings_ = strings;
  string_ = taken_ = 0;
}

// The rest of the current string, or its part up to the first safe cut past `room` bytes.
ByteView Windows::take(size_t room) {
  const ByteView rest = strings_[string_].subspan(taken_);
  if (rest.size() <= room) return rest;
  const ByteView reach = rest.first(std::min(rest.size(), room + kMaxPieceBytes + 8));
  const size_t size = find_safe_cut(rule_, literals_, reach, room).value_or(rest.size());
  if (size > room + kMaxPieceBytes) {
    throw BadInput("more than 4 MiB of text has no break between words, which is past the limit");
  }
  return rest.first(size);
}

bool Windows::next() {
  if (string_ == strings_.size()) return false;
  text_.resize(kLead);
  std::fill(text_.begin(), text_.end(), ' ');
  string_ends_.clear();
  literal_bounds_.clear();
  uint32_t size = 0;
  while (string_ < strings_.size() && size < window_bytes_) {
    const ByteView part = take(window_bytes_ - size);
    if (!literals_.empty()) literals_.find_all(part, size, literal_bounds_);
    text_.append(part.data(), part.size());
    size += static_cast<uint32_t>(part.size());
    taken_ += part.size();
    if (taken_ < strings_[string_].size()) break;
    string_ends_.push_back(size);
    ++string_;
    taken_ = 0;
  }
  std::fill_n(text_.end(), 64, ' ');
  if (rule_.lower_ascii) {
    for (uint8_t& byte : text_) byte = ascii_form(byte, 'a' - 'A');
  }

  fences_.assign_zeros(size / 8 + 16);
  const auto fence = [&](uint32_t at) { fences_[(at + kContext) / 8] |= 1 << (at + kContext) % 8; };
  fence(0);
  fence(size);
  std::for_each(string_ends_.begin(), string_ends_.end(), fence);
  std::for_each(literal_bounds_.begin(), literal_bounds_.end(), fence);

  begins_.reserve(size + 64);
  ends_.reserve(size + 64);
  pieces_ = kernel_.cut(rule_, {text(), size, fences_.data(), begins_.data(), ends_.data()});
  if (!literal_bounds_.empty()) rejoin_literals();
  return true;
}

// Takes back the cuts inside added tokens. Their rules drop nothing, so `begins_` holds all cuts.
void Windows::rejoin_literals() {
  size_t kept = 0, bound = 0;
  for (size_t i = 0; i <= pieces_.count; ++i) {
    const uint32_t cut = begins_[i];
    while (bound < literal_bounds_.size() && literal_bounds_[bound + 1] <= cut) bound += 2;
    if (bound == literal_bounds_.size() || cut <= literal_bounds_[bound]) begins_[kept++] = cut;
  }
  pieces_.count = kept - 1;
}

}  // namespace lexcount
