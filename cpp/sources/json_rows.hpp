// Some fields of each row of a JSON text, in one pass that also checks the syntax of the rest.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sources/columns.hpp"

namespace lexcount {

inline constexpr int kMaxJsonDepth = 256;

// How rows are arranged. An array that comes in several parts passes through kBeforeArray, kInArray
// and kClosed. So does an object whose members are the rows, through kBeforeObject and kInObject.
enum class JsonLayout {
  kLines,
  kSequence,
  kBeforeArray,
  kInArray,
  kBeforeObject,
  kInObject,
  kClosed
};

struct JsonQuery {
  // Dotted paths, of which there is at least one; lists on the way are entered. An empty path leads
  // to the row itself. The first `n_fields` are counted, and the others are keys.
  std::vector<std::string> paths;
  size_t n_fields = 1;
  bool bare_strings = true;  // a row that is a string is the first field's text
  bool lenient = false;      // lone surrogates are replaced, and reading goes on after a bad line
  size_t max_rows = SIZE_MAX;
};

struct JsonRows : ParsedRows {
  int64_t parts_without_text = 0;  // such as the images of a chat
  uint64_t member_names = 0;       // a hash of them, where the rows are an object's members
  size_t consumed = 0;             // the next part must begin with what follows this
  JsonLayout layout;               // of the next part
  bool stopped = false;            // at `consumed`, because of `problem`
};

// Lines must be whole. In other layouts a row that is cut off is left unless `last`.
// `out` takes the first column's data, and has kRowSlack more bytes than `text`.
JsonRows read_json_rows(std::string_view text, JsonLayout layout, bool last, const JsonQuery& query,
                        char* out);

// Finds the end of a value of any size, given a part at a time. It only matches brackets and
// quotes.
class JsonSkipper {
 public:
  // With a `depth` of 1, it starts inside an array or object, and finds the end of that.
  explicit JsonSkipper(int64_t depth = 0) : depth_(depth) {}

  // The index after the value, or npos if it goes on. It also ends where it nests too deep.
  size_t skip(std::string_view part);

  int64_t commas() const { return commas_; }  // between the value's own elements or members
  bool too_deep() const { return depth_ > kMaxJsonDepth; }

 private:
  int64_t depth_, commas_ = 0;
  bool in_string_ = false, escaped_ = false;
};

}  // namespace lexcount
