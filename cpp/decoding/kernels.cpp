#include "decoding/kernels.hpp"

#include "platform/processor.hpp"

namespace lexcount {

const std::vector<const DecodingKernels*>& decoding_kernels() {
  static constexpr DecodingKernels kNone{"scalar", nullptr, nullptr};
  static const std::vector<const DecodingKernels*> kernels = [] {
    std::vector<const DecodingKernels*> found;
#if defined(__x86_64__) && defined(__GNUC__)
    if (runs_avx512_vnni()) found.push_back(&kAvx512Decoding);
    if (runs_avx_vnni()) found.push_back(&kAvxVnniDecoding);
    if (runs_avx2_fma()) found.push_back(&kAvx2Decoding);
#elif defined(__aarch64__) && defined(__GNUC__)
    found.push_back(&kNeonDecoding);
#endif
    std::erase_if(found, [](const DecodingKernels* set) { return !set->attend; });
    found.push_back(&kNone);
    return found;
  }();
  return kernels;
}

char* scratch(size_t bytes) {
  struct alignas(64) Line {
    char bytes[64];
  };
  thread_local std::vector<Line> lines;
  if (lines.size() * sizeof(Line) <= bytes) lines.resize(bytes / sizeof(Line) + 1);
  return lines.data()->bytes;
}

}  // namespace lexcount
