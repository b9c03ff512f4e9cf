#pragma once

#include <string_view>

namespace kullback::cpu {

/// Whether this processor has each feature that cmake/InstructionSets.cmake compiles that set for.
/// Clang 14 cannot ask about F16C, which came before AVX2.
inline bool supports(std::string_view instruction_set) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // For callers that run before main.
  const bool baseline = __builtin_cpu_supports("ssse3");
  const bool avx2 = baseline && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  return instruction_set == "avx512" ? avx512 : instruction_set == "avx2" ? avx2 : baseline;
#else
  return instruction_set == "baseline";
#endif
}

}  // namespace kullback::cpu
