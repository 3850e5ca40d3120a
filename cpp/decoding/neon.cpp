// On Arm the products stay ggml's, which repacks the weights for that processor's dot products.
#include "decoding/kernels.hpp"

#if defined(__aarch64__) && defined(__GNUC__)
#include "decoding/attention.hpp"

const lexcount::DecodingKernels lexcount::kNeonDecoding{"neon", nullptr, attend};
#endif
