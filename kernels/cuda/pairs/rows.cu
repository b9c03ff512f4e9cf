#include "kernels/cuda/pairs/warp.cuh"
#include "kernels/cuda/rowwise/group.cuh"

namespace kullback::cuda::pairs {
namespace {

/// Mapping: a team for each row, which reads it twice, the second time from cache.
template <class T>
__global__ void __launch_bounds__(largest_team)
    normalise_rows(matrix_view<const T> weights, std::int64_t first_row, double pseudocount,
                   bool keeps_logs, T* masses, row_findings* findings, int log2_team) {
  rowwise::group team(log2_team);
  const std::int64_t row = thread_index() >> log2_team;
  const std::int64_t bins = row < weights.rows ? weights.columns : 0;
  const auto total_at = [&](double shift) {
    measure::compensated_sum<double> sum;
    for (std::int64_t bin = team.rank(); bin < bins; bin += team.size()) {
      sum.add(measure::shifted_weight(weights(row, bin), pseudocount, shift));
    }
    return measure::row_total{team.sum(sum.value), shift};
  };
  measure::row_total total = total_at(0);
  const double shift = bins > 0 ? measure::shift_for(total.sum) : 0;
  if (__syncthreads_or(shift != 0)) total = total_at(shift);
  if (!(total.sum > 0)) {
    if (bins > 0 && team.rank() == 0) atomicMin(&findings->lowest_bad_row, first_row + row);
    return;
  }
  const double scale = measure::scale_of(total.sum);
  for (std::int64_t bin = team.rank(); bin < bins; bin += team.size()) {
    const T value = weights(row, bin);
    T mass = static_cast<T>(measure::shifted_weight(value, pseudocount, shift) * scale);
    if (mass < T(measure::mass_floor<T>) && (value > 0 || pseudocount > 0)) {
      mass = stored_mass(value, pseudocount, total, keeps_logs);
    }
    masses[(first_row + row) * bins + bin] = mass;
  }
}

/// Mapping: a warp for each row, and a lane for each bit of a word.
template <class T>
__global__ void mark_empty(stored_rows<T> rows, std::uint32_t* empty_bins, row_findings* findings) {
  const std::int64_t row = warp_index();
  if (row >= rows.rows) return;
  unsigned seen = 0;
  for (std::int64_t word = blockIdx.y; word < rows.words(); word += gridDim.y) {
    const std::int64_t bin = word * bins_per_word + lane_index();
    const unsigned bits = __ballot_sync(all_lanes, bin < rows.bins && rows.row(row)[bin] == 0);
    if (lane_index() == 0) empty_bins[row * rows.words() + word] = bits;
    seen |= bits;
  }
  if (seen != 0 && lane_index() == 0) findings->no_empty_bin = 0;
}

template <class T>
__device__ T own_sketch_entry(const stored_rows<T>& rows, std::int64_t row) {
  return sketch_entry<T>(threadIdx.x % sketch_size, rows.bins,
                         [&](std::int64_t bin) { return rows.row(row)[bin]; });
}

/// Mapping: a thread for each entry of a sketch.
template <class T>
__global__ void sketch_rows(stored_rows<T> rows, std::int64_t count, T* sketches) {
  const std::int64_t index = thread_index() / sketch_size;
  if (index >= count) return;
  sketches[thread_index()] = own_sketch_entry(rows, spread_position(index, count, rows.rows));
}

/// Mapping: half a warp sketches a row, and its first lane keeps the label.
template <class T>
__global__ void label_rows(stored_rows<T> rows, const cluster<T>* clusters, int count,
                           int* labels) {
  const std::int64_t row = thread_index() / sketch_size;
  const T own = row < rows.rows ? own_sketch_entry(rows, row) : 0;
  T entries[sketch_size];
#pragma unroll
  for (int entry = 0; entry < sketch_size; ++entry)
    entries[entry] = __shfl_sync(all_lanes, own, entry, sketch_size);
  if (row < rows.rows && threadIdx.x % sketch_size == 0) {
    labels[row] = static_cast<int>(label_of(entries, clusters, count));
  }
}

constexpr int averaging_warps = 16;

/// Mapping: a block for each 32 bins of each group. Its warps share out the rows.
template <class T>
__global__ void __launch_bounds__(averaging_warps* warp_size)
    average_groups(stored_rows<T> rows, const std::int64_t* row_in_slot,
                   const grouping::group* groups, centre_bin<T>* centres) {
  __shared__ T of_warp[averaging_warps][warp_size];
  const row_range members{groups[blockIdx.y].first_slot, groups[blockIdx.y].size, row_in_slot};
  const std::int64_t count = math::min(members.count, std::int64_t{most_averaged_rows});
  const std::int64_t bin =
      math::min<std::int64_t>(blockIdx.x * warp_size + lane_index(), rows.bins - 1);
  const int warp = threadIdx.x / warp_size;
  const T first = rows.row(members[0])[bin];
  T excess = 0;
  for (std::int64_t index = warp; index < count; index += averaging_warps) {
    excess += mass_of(rows.row(members[spread_position(index, count, members.count)])[bin]) -
              mass_of(first);
  }
  of_warp[warp][lane_index()] = excess;
  __syncthreads();
  if (warp != 0) return;
  for (int other = 1; other < averaging_warps; ++other) excess += of_warp[other][lane_index()];
  centres[blockIdx.y * rows.bins + bin] = centre_bin_at(first, excess, count, rows.bins);
}

}  // namespace

template <class T>
void row_launch<T>::normalise(const device& gpu, matrix_view<const T> weights,
                              std::int64_t first_row, double pseudocount, bool keeps_logs,
                              T* masses, row_findings* findings) {
  const teams shape(weights.columns);
  normalise_rows<<<shape.blocks(weights.rows), shape.block(), 0, gpu.stream()>>>(
      weights, first_row, pseudocount, keeps_logs, masses, findings, shape.log2_size);
  check_launch("normalising rows");
}

template <class T>
void row_launch<T>::mark_empty_bins(const device& gpu, stored_rows<T> rows,
                                    std::uint32_t* empty_bins, row_findings* findings) {
  const dim3 grid(blocks_for(rows.rows * warp_size),
                  std::min<std::int64_t>(pieces(rows.words(), 32), 4096));
  mark_empty<<<grid, block_size, 0, gpu.stream()>>>(rows, empty_bins, findings);
  check_launch("marking empty bins");
}

template <class T>
void row_launch<T>::sketch_sample(const device& gpu, stored_rows<T> rows, std::int64_t count,
                                  T* sketches) {
  sketch_rows<<<blocks_for(count * sketch_size), block_size, 0, gpu.stream()>>>(rows, count,
                                                                                sketches);
  check_launch("sketching rows");
}

template <class T>
void row_launch<T>::label(const device& gpu, stored_rows<T> rows,
                          std::span<const cluster<T>> clusters, int* labels) {
  label_rows<<<blocks_for(rows.rows * sketch_size), block_size, 0, gpu.stream()>>>(
      rows, clusters.data(), static_cast<int>(clusters.size()), labels);
  check_launch("labelling rows");
}

template <class T>
void row_launch<T>::average(const device& gpu, stored_rows<T> rows, const std::int64_t* row_in_slot,
                            std::span<const grouping::group> groups, centre_bin<T>* centres) {
  const dim3 grid(pieces(rows.bins, warp_size), groups.size());
  average_groups<<<grid, averaging_warps * warp_size, 0, gpu.stream()>>>(rows, row_in_slot,
                                                                         groups.data(), centres);
  check_launch("averaging rows");
}

template struct row_launch<float>;
template struct row_launch<double>;

}  // namespace kullback::cuda::pairs
