// Tokenises text with a library, which sees each distinct piece between safe cuts once.
#pragma once

#include <functional>
#include <vector>

#include "count/token_cache.hpp"
#include "library/safe_cuts.hpp"
#include "support/strings.hpp"

namespace lexcount {

// Each thread needs its own.
class PieceCache {
 public:
  // Adds a list of ids for each piece. The pieces are valid UTF-8.
  using Encode = std::function<void(const uint8_t* text, Pieces pieces, TokenLists& out)>;

  struct Ids {
    Buffer<uint32_t> ids;
    std::vector<int64_t> bounds;  // string i has ids[bounds[i]:bounds[i + 1]]
  };

  // With `drops_separators`, the library opens every text with a space of its own, which stands for
  // the one at the cut.
  PieceCache(const Kernel& kernel, const SafeCuts& cuts, bool drops_separators, size_t max_bytes)
      : cuts_(cuts), dropped_(drops_separators), max_bytes_(max_bytes), cache_(kernel) {}

  // The strings are consecutive. With `resumes`, the first opens at a cut. Throws InvalidUtf8.
  Ids tokenise(const Strings& strings, bool resumes, const Encode& encode);

 private:
  void cut(const Strings& strings, bool resumes, std::vector<int64_t>& pieces_so_far);

  SafeCuts cuts_;
  size_t dropped_, max_bytes_;
  TokenCache cache_;
  Buffer<uint8_t> text_;
  PieceList pieces_;
};

}  // namespace lexcount
