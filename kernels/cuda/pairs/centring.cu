#include <cuda_fp16.h>

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/pairs/pair_sum.cuh"

namespace kullback::cuda::pairs {
namespace {

template <class T>
__device__ void write_feature(const centring<T>& job, std::int64_t index, std::int64_t feature,
                              T value) {
  const std::int64_t at = index * job.layout.pitch() + feature;
  auto* halves = static_cast<__half*>(job.features);
  if (job.layout.format == operand_layout::rough_halves) {
    halves[at] = __float2half(static_cast<float>(value));
  } else if constexpr (math::is_single<T>) {
    constexpr int step = operand_layout::step;
    const __half high = __float2half(value);
    halves += at + feature / step * step;
    halves[0] = high;
    halves[step] = __float2half(value - __half2float(high));
  } else {
    static_cast<T*>(job.features)[at] = value;
  }
}

/// Sums up this thread's bins of a row, or with a `scale` writes their features.
template <side Side, class Measure, class T>
__device__ void pass_over(Measure measure, const centring<T>& job, std::int64_t index,
                          const group& team, T scale, summariser<T>& sums) {
  const std::int64_t bins = job.all.bins;
  const T* row = job.all.row(job.rows[index]);
#pragma unroll 1
  for (std::int64_t bin = team.rank(); bin < bins; bin += team.size()) {
    const auto centred = measure.template centred<Side>(row[bin], job.centre[bin]);
    if (scale == 0) {
      sums.add(centred);
      continue;
    }
#pragma unroll
    for (int feature = 0; feature < Measure::centred_features; ++feature)
      write_feature(job, index, feature * bins + bin, centred.features[feature] * scale);
  }
  for (std::int64_t feature = Measure::centred_features * bins + team.rank();
       scale != 0 && feature < job.layout.depth; feature += team.size()) {
    write_feature(job, index, feature, T(0));
  }
}

/// Mapping: a team for each row. Features are made twice, to find their norm and then to be
/// written, which spares a trip through memory.
template <class T>
__global__ void __launch_bounds__(largest_team) centre_rows(centring<T> job, int log2_team) {
  group team(log2_team);
  const std::int64_t index = thread_index() >> log2_team;
  const bool active = index < job.rows.count;
  T scale = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    summariser<T> sums;
    visit_sum(active ? job.measure : measure_choice{-1}, [&](auto chosen) {
      if constexpr (decltype(chosen)::centred_features > 0) {
        if (job.which == side::p) {
          pass_over<side::p>(chosen, job, index, team, scale, sums);
        } else {
          pass_over<side::q>(chosen, job, index, team, scale, sums);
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
      job.rough_rows[index] = {static_cast<float>(least_offset(summary)), static_cast<float>(size)};
    } else {
      job.exact_rows.write(index, {summary, size});
    }
  }
}

}  // namespace

template <class T>
void centring<T>::launch(const device& gpu) const {
  const teams shape(all.bins);
  centre_rows<<<shape.blocks(rows.count), shape.block(), 0, gpu.stream()>>>(*this, shape.log2_size);
  check_launch("centring rows");
}

template struct centring<float>;
template struct centring<double>;

}  // namespace kullback::cuda::pairs
