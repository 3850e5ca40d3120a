// The text of an HTML or XML document, put together as its parser reports the parts.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "support/buffer.hpp"

namespace lexcount {

// White space is held back until more text follows, so none opens or closes a line.
class TextWriter {
 public:
  // Unless `verbatim`, each run of white space becomes one space, as it does in a browser.
  void add(std::string_view text, bool verbatim);

  void end_word();
  void end_line();
  // For a line break inside a word: drops any hyphen before it, and the white space around it.
  void rejoin();

  // The text so far, but for its final few bytes unless it is the `last`: `rejoin` may take those
  // back. It lasts until `drop_ready`, which must come before more is added.
  std::string_view ready(bool last);
  void drop_ready();

 private:
  enum class Gap { kOpening, kWhiteSpace, kLine, kRejoined };

  void add_white_space(std::string_view white, bool verbatim);
  bool ends_with(std::string_view ending) const;

  Buffer<uint8_t> text_;
  size_t handed_out_ = 0;
  Gap gap_ = Gap::kOpening;
  std::string white_;  // of a kWhiteSpace, which may be empty
};

// Counts the input that a streaming parser has taken without reporting anything, and so must hold.
class Backlog {
 public:
  void clear() { bytes_ = 0; }
  size_t bytes() const { return bytes_; }
  // Throws BadInput past the limit.
  void add(size_t bytes);

 private:
  size_t bytes_ = 0;
};

// Calls `visit(word)` for each word of a list that spaces divide.
template <class Visit>
void for_each_name(std::string_view names, Visit visit) {
  for (size_t begin = 0, end; begin < names.size(); begin = end + 1) {
    end = std::min(names.find(' ', begin), names.size());
    visit(names.substr(begin, end - begin));
  }
}

}  // namespace lexcount
