// What an x86-64 processor and its operating system support.
#pragma once

namespace lexcount {

bool runs_avx2();    // with AES, BMI2 and POPCNT
bool runs_avx512();  // those, with AVX-512 BW, VL, VBMI2 and VAES

}  // namespace lexcount
