// What an x86-64 processor and its operating system support.
#pragma once

namespace lexcount {

bool runs_avx2();    // with AES, BMI2 and POPCNT
bool runs_avx512();  // those, with AVX-512 BW, VL, VBMI2 and VAES

// For the decoding kernels, which need GCC or Clang.
bool runs_avx2_fma();     // with F16C
bool runs_avx_vnni();     // those, with VNNI on 256 bits
bool runs_avx512_vnni();  // those of runs_avx2_fma, with AVX-512 BW, VL and VNNI

}  // namespace lexcount
