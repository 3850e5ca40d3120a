// Chooses slices of raw text by their content, for measures that need punctuation.
#pragma once

#include "support/buffer.hpp"
#include "support/strings.hpp"

namespace lexcount {

// A byte that is never UTF-8, so that no text holds it and decoding drops it, and a blank line.
constexpr uint8_t kExcerptEnd[] = {0xFF, '\n', '\n'};

struct Slices {
  Buffer<uint8_t> text;     // end to end; one that ends a string is followed by kExcerptEnd
  Buffer<uint32_t> labels;  // two for each slice: its key and its size
};

// Cuts the strings at the ends of paragraphs into slices of a few kilobytes, and keeps those whose
// keys are at most `highest_key`. If the text `continues`, its last string has not ended.
Slices choose_slices(const Strings& strings, bool continues, uint32_t highest_key);

}  // namespace lexcount
