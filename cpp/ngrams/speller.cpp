#include "ngrams/speller.hpp"

#include <algorithm>

namespace lexcount {

void NgramSpeller::append(std::span<const uint32_t> tokens, Buffer<uint8_t>& out) const {
  for (const uint32_t token : tokens) {
    if (token >= types.size()) throw std::out_of_range("a token has no type");
    const ByteView type = types[token];
    uint8_t* to = out.extend(type.size() + separator.size());
    if (static_cast<size_t>(types.ends[token]) + 32 <= types.data.size()) {
      copy_overrunning(type, to);
    } else {
      std::copy(type.begin(), type.end(), to);
    }
    for (size_t i = 0; i < separator.size(); ++i) to[type.size() + i] = uint8_t(separator[i]);
  }
  out.resize(out.size() - separator.size());
}

// A rare token's offset and its string both miss the cache, so each is asked for well ahead.
void NgramSpeller::append_all(std::span<const uint32_t> tokens, size_t n, Buffer<uint8_t>& out,
                              Buffer<int64_t>& ends) const {
  constexpr size_t kAhead = 32;
  if (n == 0 || tokens.size() % n != 0) throw std::out_of_range("an n-gram is incomplete");
  for (size_t start = 0; start < tokens.size(); start += n) {
    for (size_t i = start; i < start + n && i + 2 * kAhead < tokens.size(); ++i) {
      const uint32_t later = tokens[i + 2 * kAhead], sooner = tokens[i + kAhead];
      if (std::max(later, sooner) >= types.size()) continue;
      prefetch(&types.begins[later]);
      prefetch(types.data.data() + types.begins[sooner]);
    }
    append(tokens.subspan(start, n), out);
    ends.push_back(static_cast<int64_t>(out.size()));
  }
}

}  // namespace lexcount
