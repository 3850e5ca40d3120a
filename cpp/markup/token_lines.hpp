// Corpora with one token a line and its annotations in further columns, between lines of structure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/buffer.hpp"

namespace lexcount {

enum class LineFormat {
  kConllu,    // comments open with #, and an empty line ends a sentence
  kVertical,  // tags have lines of their own
  kProse,     // like kVertical, but each other line is a whole paragraph
};

struct LineLayout {
  LineFormat format;
  std::vector<size_t> columns;  // those that are wanted, from 0
  size_t width;                 // how many a line must have; in a vertical file, at least
  bool numbered;                // the first is CoNLL-U's ID, which marks lines that are no words
  bool spaced;                  // each value ends in a space, or a newline if it ends a sentence
  std::string document_tag;
};

struct TokenLines {
  struct Column {
    Buffer<uint8_t> data;
    std::vector<int64_t> offsets{0};
  };
  std::vector<Column> columns;
  std::vector<int64_t> lines;      // where the line of each token begins
  std::vector<int64_t> sentences;  // the first token of each; the first of all opens one
  // For each document that opens here: its first token, and where its header begins and ends.
  std::vector<int64_t> documents;
  std::vector<int64_t> bad_lines;  // where they begin; they have the wrong number of columns
};

// The text is whole lines that end in LF. The last needs no line end.
TokenLines scan_token_lines(std::string_view text, const LineLayout& layout);

}  // namespace lexcount
