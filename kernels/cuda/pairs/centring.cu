#include <cuda_fp16.h>

#include "kernels/cuda/pairs/warp.cuh"
#include "kernels/cuda/rowwise/group.cuh"

namespace kullback::cuda::pairs {
namespace {

/// In 16-byte loads, where the compiler would fetch each field that is used on its own.
template <class T>
__device__ centre_bin<T> read_whole(const centre_bin<T>* source) {
  std::array<int4, sizeof(centre_bin<T>) / sizeof(int4)> parts;
  for (unsigned at = 0; at < parts.size(); ++at)
    parts[at] = __ldg(reinterpret_cast<const int4*>(source) + at);
  centre_bin<T> whole;
  memcpy(&whole, &parts, sizeof(whole));
  return whole;
}

template <class T>
struct centring {
  int measure;
  side which;
  stored_rows<T> all;
  row_range rows;
  const centre_bin<T>* centre;
  operand_layout layout;
  void* features;
  void* sizes;

  __device__ void write(std::int64_t index, std::int64_t feature, T value) const {
    const std::int64_t start = index * layout.pitch();
    if (layout.format == operand_layout::rough_halves) {
      static_cast<__half*>(features)[start + feature] = __float2half(static_cast<float>(value));
    } else if constexpr (math::is_single<T>) {
      constexpr std::int64_t run = operand_layout::split_run;
      const std::int64_t first = feature / run * run;
      const std::int64_t length = math::min(run, layout.depth - first);
      __half* target = static_cast<__half*>(features) + start + 2 * first + feature;
      const __half high = __float2half(value), low = __float2half(value - __half2float(high));
      target[0] = which == side::p ? low : high;
      target[length] = which == side::p ? high : low;
      target[2 * length] = high;
    } else {
      static_cast<T*>(features)[start + feature] = value;
    }
  }

  /// Sums up this thread's bins, or with a `scale` writes their features.
  template <class Form, side Side>
  __device__ void pass(std::int64_t index, const rowwise::group& team, T scale,
                       summariser<T>& sums) const {
    const T* row = all.row(rows[index]);
#pragma unroll 1
    for (std::int64_t bin = team.rank(); bin < all.bins; bin += team.size()) {
      const auto centred = Form::template at<Side>(row[bin], read_whole(centre + bin));
      if (scale == 0) {
        sums.add(centred);
        continue;
      }
#pragma unroll
      for (int feature = 0; feature < Form::features; ++feature) {
        write(index, feature * all.bins + bin, centred.features[feature] * scale);
      }
    }
    for (std::int64_t feature = Form::features * all.bins + team.rank();
         scale != 0 && feature < layout.depth; feature += team.size()) {
      write(index, feature, 0);
    }
  }
};

/// Mapping: a team for each row. Features are made twice, to find their norm and then to be
/// written, which spares a trip through memory.
template <class T>
__global__ void __launch_bounds__(largest_team) centre_rows(centring<T> job, int log2_team) {
  rowwise::group team(log2_team);
  const std::int64_t index = thread_index() >> log2_team;
  const bool active = index < job.rows.count;
  T scale = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    summariser<T> sums;
    visit_sum(active ? job.measure : -1, [&](auto chosen) {
      using form = centred_form<decltype(chosen)>;
      if constexpr (form::features > 0) {
        if (job.which == side::p) {
          job.template pass<form, side::p>(index, team, scale, sums);
        } else {
          job.template pass<form, side::q>(index, team, scale, sums);
        }
      }
    });
    if (pass == 1) break;

    sums.offset.value = team.sum(sums.offset.value);
    sums.magnitude = team.sum(sums.magnitude);
    sums.squares = team.sum(sums.squares);
    sums.gap_sum = team.sum(sums.gap_sum);
    sums.log_peak = team.max(sums.log_peak);
    const row_summary<T> summary = sums.summary();
    const T size = math::max(summary.norm, T(0x1p-55)) / job.layout.norm();
    scale = 1 / size;
    if (!active || team.rank() != 0) continue;
    if (job.layout.format == operand_layout::rough_halves) {
      static_cast<rough_row*>(job.sizes)[index] = {static_cast<float>(least_offset(summary)),
                                                   static_cast<float>(size)};
    } else {
      static_cast<exact_row<T>*>(job.sizes)[index] = {summary, size};
    }
  }
}

}  // namespace

template <class T>
void launch_centring(const device& gpu, int measure, side which, stored_rows<T> all, row_range rows,
                     const centre_bin<T>* centre, operand_layout layout, void* features,
                     void* sizes) {
  const teams shape(all.bins);
  centre_rows<<<shape.blocks(rows.count), shape.block(), 0, gpu.stream()>>>(
      centring<T>{measure, which, all, rows, centre, layout, features, sizes}, shape.log2_size);
  check_launch("centring rows");
}

template void launch_centring(const device&, int, side, stored_rows<float>, row_range,
                              const centre_bin<float>*, operand_layout, void*, void*);
template void launch_centring(const device&, int, side, stored_rows<double>, row_range,
                              const centre_bin<double>*, operand_layout, void*, void*);

}  // namespace kullback::cuda::pairs
