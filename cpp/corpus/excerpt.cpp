#include "corpus/excerpt.hpp"

#include <algorithm>
#include <string_view>

#include "corpus/passages.hpp"

namespace lexcount {
namespace {

constexpr size_t kSliceBytes = 8 << 10;
constexpr size_t kHashedBytes = 48;

size_t slice_size(ByteView rest) {
  if (rest.size() <= 2 * kSliceBytes) return rest.size();
  const std::string_view window(reinterpret_cast<const char*>(rest.data()) + kSliceBytes,
                                kSliceBytes);
  for (const std::string_view mark : {"\n\n", ".\n", "\n", ". ", "。", " "}) {
    if (const size_t at = window.find(mark); at != window.npos)
      return kSliceBytes + at + mark.size();
  }
  size_t size = kSliceBytes;
  while (size < rest.size() && (rest[size] & 0xC0) == 0x80) ++size;
  return size;
}

}  // namespace

Slices choose_slices(const Strings& strings, bool continues, uint32_t highest_key) {
  strings.check();
  Slices slices;
  for (size_t i = 0; i < strings.size(); ++i) {
    for (ByteView rest = strings[i]; !rest.empty();) {
      const ByteView slice = rest.first(slice_size(rest));
      rest = rest.subspan(slice.size());
      // Documents often open alike, so the key comes from the middle.
      const size_t hashed = std::min(kHashedBytes, slice.size());
      const auto key = static_cast<uint32_t>(
          hash_exactly(slice.subspan((slice.size() - hashed) / 2, hashed), slice.size()));
      if (key > highest_key) continue;
      const size_t start = slices.text.size();
      slices.text.append(slice.data(), slice.size());
      if (rest.empty() && !(continues && i + 1 == strings.size())) {
        slices.text.append(kExcerptEnd, sizeof kExcerptEnd);
      }
      slices.labels.push_back(key);
      slices.labels.push_back(static_cast<uint32_t>(slices.text.size() - start));
    }
  }
  return slices;
}

}  // namespace lexcount
