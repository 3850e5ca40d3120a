// One field of each row of a JSON text, in one pass that also checks the syntax of the rest.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lexcount {

inline constexpr int kMaxJsonDepth = 256;
inline constexpr size_t kJsonSlack = 32;  // the output needs this many bytes more than the input

// How rows are arranged. An array that comes in several parts passes through its three states.
enum class JsonLayout { kLines, kSequence, kBeforeArray, kInArray, kAfterArray };

struct JsonQuery {
  std::string field;  // a dotted path; lists on the way are entered
  std::string group;  // likewise, or empty
  bool lenient;       // pass over bad rows, and replace lone surrogates
};

struct JsonRows {
  std::vector<int64_t> offsets{0};    // of strings in the output
  std::vector<int64_t> documents{0};  // of rows among the strings
  std::vector<int64_t> groups;        // each row's index among `labels`
  std::vector<std::string> labels;    // "" stands for none
  int64_t without_text = 0, bad_rows = 0, surrogates = 0;
  bool saw_field = false, saw_group = false;
  size_t consumed = 0;     // the next part must begin with what follows this
  JsonLayout layout;       // of the next part
  std::string problem;     // if not empty, reading stopped at `consumed` for this reason
  bool skippable = false;  // and a lenient reading would go on
};

// Lines must be whole. In other layouts a row that is cut off is left unless `last`.
JsonRows read_json_rows(std::string_view text, JsonLayout layout, bool last, const JsonQuery& query,
                        char* out);

}  // namespace lexcount
