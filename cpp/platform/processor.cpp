#include "platform/processor.hpp"

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>

namespace lexcount {
namespace {

enum Register { kEax, kEbx, kEcx, kEdx };

bool reports(int leaf, Register where, unsigned bits) {
  int registers[4];
  __cpuidex(registers, leaf, 0);
  return (static_cast<unsigned>(registers[where]) & bits) == bits;
}

}  // namespace

bool runs_avx2() {
  return reports(1, kEcx, 1u << 23 | 1u << 25 | 1u << 27) && (_xgetbv(0) & 0x6) == 0x6 &&
         reports(7, kEbx, 1u << 3 | 1u << 5 | 1u << 8);
}

bool runs_avx512() {
  return runs_avx2() && (_xgetbv(0) & 0xE6) == 0xE6 &&
         reports(7, kEbx, 1u << 16 | 1u << 30 | 1u << 31) && reports(7, kEcx, 1u << 6 | 1u << 9);
}

}  // namespace lexcount
#elif defined(__x86_64__)
#include <cpuid.h>

namespace lexcount {

bool runs_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("aes") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

bool runs_avx512() {
  unsigned eax, ebx, ecx = 0, edx;  // older compilers have no name for VAES
  const bool has_vaes = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ecx & 1u << 9);
  return runs_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512vbmi2") && has_vaes;
}

// Every processor with both of these has F16C too, which not every compiler can ask about.
bool runs_avx2_fma() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool runs_avx_vnni() {
  unsigned eax = 0, ebx, ecx, edx;
  return runs_avx2_fma() && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & 1u << 4);
}

bool runs_avx512_vnni() {
  return runs_avx2_fma() && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
}

}  // namespace lexcount
#endif
