#pragma once

#include <string_view>

namespace kullback::cpu {

/// Whether this processor runs what cmake/InstructionSets.cmake compiles under that name.
inline bool supports(std::string_view instruction_set) {
#if defined(__x86_64__)
  if (instruction_set == "avx512") {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }
  if (instruction_set == "avx2") {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
  }
#endif
  return instruction_set == "baseline";
}

}  // namespace kullback::cpu
