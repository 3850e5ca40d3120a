// The x86 kernels, as this file's compiler options make them. See CMakeLists.txt.
#include "decoding/kernels.hpp"

#if defined(__AVX2__) && defined(__GNUC__)
#include "decoding/attention.hpp"
#include "decoding/products.hpp"

const lexcount::DecodingKernels lexcount::kAvx2Decoding{"avx2", product_for, attend};
#else
const lexcount::DecodingKernels lexcount::kAvx2Decoding{};
#endif
