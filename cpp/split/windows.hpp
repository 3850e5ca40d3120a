// From strings to pieces, a cache-sized window at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simd/kernel.hpp"
#include "split/literals.hpp"
#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

// The longest text without a place to cut it. It bounds the time and memory of one step.
constexpr size_t kMaxPieceBytes = size_t{4} << 20;

// All of the text, or its part up to the first safe cut past `room` bytes. Throws BadInput if that
// cut is over kMaxPieceBytes away.
ByteView up_to_safe_cut(const SplitRule& rule, const Literals& literals, ByteView text,
                        size_t room);

class Windows {
 public:
  Windows(const Kernel& kernel, const SplitRule& rule, const Literals& literals,
          size_t window_bytes)
      : kernel_(kernel), rule_(rule), literals_(literals), window_bytes_(window_bytes) {}

  // With `resumes`, the first string opens at a cut. Throws std::out_of_range unless the strings
  // lie within their data.
  void start(const Strings& strings, bool resumes = false);

  // Cuts the next window, or returns false at the end. Throws BadInput for too long a piece.
  bool next();

  const uint8_t* text() const { return text_.data() + kLead; }
  bool holds_ids() const { return rule_.cuts == Cuts::kIds; }
  Pieces pieces() const { return pieces_; }
  // Offsets in this window at which strings end.
  std::span<const uint32_t> string_ends() const { return string_ends_; }

 private:
  static constexpr size_t kLead = 64;

  void append(ByteView part);
  void filter_cuts(uint32_t size);
  void rejoin_literals();

  const Kernel& kernel_;
  const SplitRule& rule_;
  const Literals& literals_;
  size_t window_bytes_;

  Strings strings_;
  size_t string_ = 0, taken_ = 0;
  bool resumes_ = false;

  Buffer<uint8_t> text_, fences_;
  Buffer<uint32_t> begins_, ends_;
  std::vector<uint32_t> string_ends_, literal_bounds_;
  Pieces pieces_{};
};

}  // namespace lexcount
