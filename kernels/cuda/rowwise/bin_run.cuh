#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/elements.hpp"

namespace kullback::cuda::rowwise {

/// The bins of a row that a thread reads or writes at once, straight from global memory: `size` of
/// them, `step` apart, of which those outside [0, end) are absent. With a step of 1, a run that has
/// none absent must start on 16 bytes in every array.
template <class T>
struct bin_run;

template <>
struct bin_run<double> {
  static constexpr int size = 1;
  std::int64_t first, end;
  int step;

  __device__ bool has(int) const { return true; }
  __device__ __forceinline__ void read(const any_input& p, const any_input& q, double (&of_p)[1],
                                       double (&of_q)[1]) const {
    of_p[0] = value_at(p, 0, first), of_q[0] = value_at(q, 0, first);
  }
  __device__ __forceinline__ void write(const any_output& row, const double (&values)[1]) const {
    set_value(row, 0, first, values[0]);
  }
};

template <>
struct bin_run<float> {
  static constexpr int size = 8;
  std::int64_t first, end;
  int step;
  bool whole = step == 1 && first >= 0 && first + size <= end;

  __device__ bool has(int k) const {
    const int left = static_cast<int>(math::min<std::int64_t>(end - first, size * step));
    return k * step < left && k >= static_cast<int>(math::min<std::int64_t>(first, 0) * -1);
  }

  /// Both are requested before either is converted, so that their latencies overlap.
  __device__ __forceinline__ void read(const any_input& p, const any_input& q, float (&of_p)[size],
                                       float (&of_q)[size]) const {
    unsigned p_words[size], q_words[size];
    request(p, p_words), request(q, q_words);
    convert(p.type, p_words, of_p), convert(q.type, q_words, of_q);
  }

  __device__ __forceinline__ void write(const any_output& row, const float (&values)[size]) const {
    visit_short_float(row.type, [&]<class Stored>(Stored) {
      Stored* const target = &row.as<Stored>()(0, first);
      if (!whole) {
        const std::int64_t stride = step * row.column_stride;
#pragma unroll
        for (int k = 0; k < size; ++k) {
          if (has(k)) target[k * stride] = narrowed<Stored>(values[k]);
        }
      } else if constexpr (sizeof(Stored) == 4) {
        reinterpret_cast<float4*>(target)[0] = {values[0], values[1], values[2], values[3]};
        reinterpret_cast<float4*>(target)[1] = {values[4], values[5], values[6], values[7]};
      } else {
        const auto pair = [&](int k) {
          if constexpr (std::is_same_v<Stored, bfloat16>) {
            const __nv_bfloat162_raw two = __floats2bfloat162_rn(values[k], values[k + 1]);
            return two.x | unsigned{two.y} << 16;
          } else {
            const __half2_raw two = __floats2half2_rn(values[k], values[k + 1]);
            return two.x | unsigned{two.y} << 16;
          }
        };
        *reinterpret_cast<uint4*>(target) = {pair(0), pair(2), pair(4), pair(6)};
      }
    });
  }

 private:
  __device__ __forceinline__ void request(const any_input& row, unsigned (&words)[size]) const {
    const auto as = [&]<class Bits>(Bits) {
      const Bits* const source = &row.as<const Bits>()(0, first);
      if (whole) {
#pragma unroll
        for (int k = 0; k < 2 * int{sizeof(Bits)}; k += 4) {
          const uint4 four = __ldg(reinterpret_cast<const uint4*>(source) + k / 4);
          words[k] = four.x, words[k + 1] = four.y, words[k + 2] = four.z, words[k + 3] = four.w;
        }
      } else {
        const std::int64_t stride = step * row.column_stride;
#pragma unroll
        for (int k = 0; k < size; ++k) words[k] = has(k) ? __ldg(source + k * stride) : 0;
      }
    };
    row.type == element::float32 ? as(std::uint32_t{}) : as(std::uint16_t{});
  }

  __device__ __forceinline__ void convert(element type, const unsigned (&words)[size],
                                          float (&values)[size]) const {
    visit_short_float(type, [&]<class Stored>(Stored) {
      if constexpr (sizeof(Stored) == 4) {
#pragma unroll
        for (int k = 0; k < size; ++k) values[k] = __uint_as_float(words[k]);
      } else if (whole) {
#pragma unroll
        for (int k = 0; k < size; ++k)
          values[k] =
              widened<float>(Stored{static_cast<std::uint16_t>(words[k / 2] >> k % 2 * 16)});
      } else {
#pragma unroll
        for (int k = 0; k < size; ++k)
          values[k] = widened<float>(Stored{static_cast<std::uint16_t>(words[k])});
      }
    });
  }
};

}  // namespace kullback::cuda::rowwise
