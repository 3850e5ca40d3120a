#include "simd/dispatch.hpp"

#include <string>

#include "platform/processor.hpp"
#include "support/errors.hpp"

namespace lexcount {

constinit const KeyShapes kKeyShapes = [] {
  KeyShapes shapes{};
  for (uint8_t size = 0; size <= Key::kMaxInline + 1; ++size) {
    for (uint32_t i = 0; i < size && i < Key::kMaxInline; ++i) {
      shapes.of_size[size].keep.bytes[i] = 0xFF;
    }
    shapes.of_size[size].size.size = size;
  }
  return shapes;
}();

constinit const BitPositions kBitPositions = [] {
  BitPositions positions{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint32_t bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) positions.of_byte[byte][found++] = bit;
    }
  }
  return positions;
}();

const std::vector<const Kernel*>& available_kernels() {
  static const std::vector<const Kernel*> kernels = [] {
    std::vector<const Kernel*> found;
#if defined(__x86_64__) || defined(_M_X64)
    if (runs_avx512()) found.push_back(&kAvx512Kernel);
    if (runs_avx2()) found.push_back(&kAvx2Kernel);
#elif defined(__aarch64__) || defined(_M_ARM64)
    found.push_back(&kNeonKernel);
#endif
    found.push_back(&kScalarKernel);
    return found;
  }();
  return kernels;
}

const Kernel& choose_kernel(std::string_view name) {
  std::string names;
  for (const Kernel* kernel : available_kernels()) {
    if (name.empty() || name == kernel->name) return *kernel;
    names += std::string(names.empty() ? "" : ", ") + kernel->name;
  }
  throw BadInput("no kernel " + std::string(name) + " here; this processor runs " + names);
}

}  // namespace lexcount
