#include "order/random_documents.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <vector>

namespace lexcount {

void draw_vocabularies(std::span<const int64_t> uses, std::span<const int64_t> types,
                       std::span<const int64_t> lengths, std::span<const int64_t> reach,
                       uint64_t seed, std::span<int64_t> out) {
  // The tokens lie in a row, type after type. A class is the types that have equally many uses.
  struct Class {
    double start, end, per_use;
    size_t first_type;
  };
  std::vector<Class> classes;
  double tokens = 0;
  size_t n_types = 0;
  for (size_t j = 0; j < uses.size(); ++j) {
    if (uses[j] < 1 || types[j] < 1) throw std::invalid_argument("a class must not be empty");
    const double end = tokens + double(uses[j]) * double(types[j]);
    classes.push_back({tokens, end, 1 / double(uses[j]), n_types});
    tokens = end, n_types += size_t(types[j]);
  }
  if (classes.empty()) return;
  classes.back().end = 2 * tokens;  // so that no rounding leads past it

  // Where the search for a token's class begins, for each 2^-14 of the row.
  constexpr int kGuideBits = 14;
  std::vector<uint32_t> guide(1 << kGuideBits);
  for (uint32_t g = 0, c = 0; g < guide.size(); ++g) {
    while (classes[c].end <= tokens * g / double(guide.size())) ++c;
    guide[g] = c;
  }

  std::mt19937_64 random(seed);
  std::vector<uint64_t> seen(n_types / 64 + 2);
  std::vector<size_t> drawn;
  for (size_t d = 0; d < reach.size(); ++d) {
    int64_t distinct = 0;
    for (size_t i = 0; i < std::min(size_t(reach[d]), lengths.size()); ++i) {
      while (int64_t(drawn.size()) < lengths[i]) {
        const uint64_t bits = random();
        const double place = double(int64_t(bits >> 11)) * 0x1p-53 * tokens;
        const Class* c = &classes[guide[bits >> (64 - kGuideBits)]];
        while (c->end <= place) ++c;
        const size_t type = c->first_type + size_t(int64_t((place - c->start) * c->per_use));
        distinct += int64_t(~seen[type / 64] >> type % 64 & 1);
        seen[type / 64] |= uint64_t{1} << type % 64;
        drawn.push_back(type / 64);
      }
      out[d * lengths.size() + i] = distinct;
    }
    for (const size_t word : drawn) seen[word] = 0;
    drawn.clear();
  }
}

}  // namespace lexcount
