// Choosing a kernel at run time.
#pragma once

#include <string_view>
#include <vector>

#include "simd/kernel.hpp"

namespace lexcount {

// The kernels that this processor runs, fastest first.
const std::vector<const Kernel*>& available_kernels();

// The fastest one if the name is empty. Throws BadInput for one that is not available.
const Kernel& choose_kernel(std::string_view name);

}  // namespace lexcount
