#include "split/windows.hpp"

#include <algorithm>

#include "split/cut_filter.hpp"
#include "split/safe_cut.hpp"
#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

ByteView up_to_safe_cut(const SplitRule& rule, const Literals& literals, ByteView text,
                        size_t room) {
  if (text.size() <= room) return text;
  const ByteView reach = text.first(std::min(text.size(), room + kMaxPieceBytes + 8));
  const size_t size = find_safe_cut(rule, literals, reach, room).value_or(text.size());
  if (size > room + kMaxPieceBytes) {
    throw BadInput("more than 4 MiB of text has no break between words, which is past the limit");
  }
  return text.first(size);
}

void Windows::start(const Strings& strings, bool resumes) {
  strings.check();
  strings_ = strings;
  string_ = taken_ = 0;
  resumes_ = resumes;
}

void Windows::append(ByteView part) {
  if (!rule_.lower_ascii) return text_.append(part.data(), part.size());
  std::transform(part.begin(), part.end(), text_.extend(part.size()),
                 [](uint8_t byte) { return ascii_form(byte, 'a' - 'A'); });
}

bool Windows::next() {
  if (string_ == strings_.size()) return false;
  text_.resize(kLead);
  std::fill(text_.begin(), text_.end(), ' ');
  string_ends_.clear();
  literal_bounds_.clear();
  uint32_t size = 0;
  while (string_ < strings_.size() && size < window_bytes_) {
    const ByteView part =
        up_to_safe_cut(rule_, literals_, strings_[string_].subspan(taken_), window_bytes_ - size);
    if (rule_.marks_openings && taken_ == 0 && !part.empty() && !(resumes_ && string_ == 0)) {
      text_.push_back(kOpening);
      ++size;
    }
    if (!literals_.empty()) literals_.find_all(part, size, literal_bounds_);
    append(part);
    size += static_cast<uint32_t>(part.size());
    taken_ += part.size();
    if (taken_ < strings_[string_].size()) break;
    string_ends_.push_back(size);
    ++string_;
    taken_ = 0;
  }
  std::fill_n(text_.end(), 64, ' ');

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
  if (rule_.filter) filter_cuts(size);
  return true;
}

// Takes back the cuts that the vocabulary forbids, other than those between strings.
void Windows::filter_cuts(uint32_t size) {
  const CutFilter& filter = *rule_.filter;
  const uint8_t* const bytes = text();
  uint32_t *kept = begins_.data() + 1, *next = kept;
  const auto filter_until = [&](uint32_t end) {
    if (end == kept[-1]) return;
    for (uint32_t cut; (cut = *next++) < end; kept += filter.allows_at(bytes + cut)) *kept = cut;
    *kept++ = end;
  };
  std::for_each(string_ends_.begin(), string_ends_.end(), filter_until);
  filter_until(size);
  pieces_.count = static_cast<size_t>(kept - begins_.data() - 1);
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
