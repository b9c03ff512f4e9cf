#pragma once

#include <numbers>

#include "kernels/math/portable.hpp"

// The GPU's float64 logarithm, exponential and reciprocal, in a third of libdevice's instructions.
//
// A file that defines KULLBACK_STAGED_TABLES reads the tables from shared memory, and each of its
// kernels calls `stage_tables` first. The values, and so the results, are the same either way.

namespace kullback::math::gpu {

inline constexpr int log_entries = 256, exp_entries = 64;
/// The high word of the least mantissa, near the root of 1/2. It puts 1 amid an entry.
inline constexpr int least_mantissa = 0x3fe6a800;

struct alignas(16) log_entry {
  double inverse, log;  ///< Of the entry's middle.
};

struct tables {
  log_entry logs[log_entries] = {};
  double powers[exp_entries] = {};  ///< Of 2, from 0 up to 1.

  constexpr tables() {
    for (int i = 0; i < log_entries; ++i) {
      const int above_one = least_mantissa + (i << 12) + (1 << 11) - 0x3ff00000;
      const double inverse = 1 / (1 + above_one * (above_one < 0 ? 0x1p-21 : 0x1p-20));
      const double s = (1 - inverse) / (1 + inverse);
      double series = 0;
      for (int k = 25; k > 1; k -= 2) series = (series + 2. / k) * s * s;
      logs[i] = {inverse, 2 * s + s * series};
    }
    for (int i = 0; i < exp_entries; ++i) {
      for (int k = 20; k > 0; --k)
        powers[i] = 1 + powers[i] * (i * std::numbers::ln2 / exp_entries) / k;
    }
  }
};

[[maybe_unused]] static __device__ const tables stored{};

#ifdef KULLBACK_STAGED_TABLES
// A copy for each lane that the banks serve at once, so that no two conflict.
inline constexpr int log_copies = 8, exp_copies = 16;
static __shared__ log_entry staged_logs[log_entries * log_copies];
static __shared__ double staged_powers[exp_entries * exp_copies];

/// All of a block's threads call it.
static __device__ inline void stage_tables() {
  for (unsigned i = threadIdx.x; i < log_entries * log_copies; i += blockDim.x)
    staged_logs[i] = stored.logs[i / log_copies];
  for (unsigned i = threadIdx.x; i < exp_entries * exp_copies; i += blockDim.x)
    staged_powers[i] = stored.powers[i / exp_copies];
  __syncthreads();
}
/// By bits 12 to 19. Counting in bytes saves a shift.
static __device__ __forceinline__ log_entry log_at(unsigned bits) {
  const unsigned offset = (bits >> 5 & 0x7f80) | threadIdx.x % log_copies * sizeof(log_entry);
  return *reinterpret_cast<const log_entry*>(reinterpret_cast<const char*>(staged_logs) + offset);
}
static __device__ __forceinline__ double power_at(unsigned i) {
  return staged_powers[i * exp_copies | threadIdx.x % exp_copies];
}
#else
static __device__ __forceinline__ log_entry log_at(unsigned bits) {
  return stored.logs[bits >> 12 & 0xff];
}
static __device__ __forceinline__ double power_at(unsigned i) { return stored.powers[i]; }
#endif

// log(1 + r) / r for |r| <= 2^-9, with the r^4 term folded into the lower ones; then log 2 for
// each unit of a high word.
KULLBACK_CONSTANTS(log_terms, 1 - 0x1p-40, 1. / 3 + 0x1p-20, std::numbers::ln2 * 0x1p-20);
// The entries in a unit, an entry's width, and exp's series.
KULLBACK_CONSTANTS(exp_terms, exp_entries / std::numbers::ln2, -std::numbers::ln2 / exp_entries,
                   1. / 6, 1. / 24, 1. / 120);

/// For a normal x from 0 to 1e300, to an absolute error of 4e-16 plus an ULP. For 0, a subnormal,
/// infinity or NaN it is NaN, or beyond 700 in size.
static __device__ __forceinline__ double log_of_normal(double x) {
  const auto& terms = log_terms_on_gpu;
  const int above = __double2hiint(x) - least_mantissa, exponent = above & 0xfff00000;
  const log_entry entry = log_at(above);
  const double inverse =
      __hiloint2double(__double2hiint(entry.inverse) - exponent, __double2loint(entry.inverse));
  const double r = fma(x, inverse, -1.);
  const double series = fma(fma(fma(r, -0.25, terms[1]), r, -0.5), r, terms[0]);
  return fma(series, r, fma(double(exponent), terms[2], entry.log));
}

static __device__ __noinline__ double log_of_any(double x) { return log(x); }

static __device__ __forceinline__ double quick_log(double x) {
  const bool normal = unsigned(__double2hiint(x)) - 0x00100000U < 0x7e000000U;
  return normal ? log_of_normal(x) : log_of_any(x);
}

/// For x in [-700, 700], within 2 ULP of the exponential of a number that rounds to x. It keeps a
/// NaN.
static __device__ __forceinline__ double exp_to_normal(double x) {
  const auto& terms = exp_terms_on_gpu;
  constexpr double rounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low word.
  const double rounded = fma(x, terms[0], rounder), steps = rounded - rounder;
  const double r = fma(steps, terms[1], x);
  const int index = __double2loint(rounded);
  const double power = power_at(index & (exp_entries - 1));
  const double scale =
      __hiloint2double(__double2hiint(power) + (index & -exp_entries) * ((1 << 20) / exp_entries),
                       __double2loint(power));
  const double series = fma(fma(fma(fma(r, terms[4], terms[3]), r, terms[2]), r, 0.5), r, 1.);
  return fma(series * r, scale, scale);
}

static __device__ __forceinline__ double quick_inverse(double x) {
  double rough;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  const double error = fma(-x, rough, 1.);
  return fma(rough, fma(error, error, error), rough);
}

}  // namespace kullback::math::gpu
