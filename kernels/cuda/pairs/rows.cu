#include "kernels/cuda/pairs/pair_sum.cuh"

namespace kullback::cuda::pairs {
namespace {

/// Mapping: a thread for each word. A warp reads the bins of its words in turn, a bin to a lane.
template <class T>
__global__ void mark_empty(stored_rows<T> rows, std::uint32_t* empty_bins, row_findings* findings) {
  const std::int64_t first = thread_index() - lane_index();
  std::int64_t row = first / rows.words(), bin = first % rows.words() * bins_per_word;
  unsigned own = 0;
  T least = 0;
#pragma unroll 8
  for (int lane = 0; lane < warp_size; ++lane) {
    const bool present = row < rows.rows && bin + lane_index() < rows.bins;
    const T mass = present ? rows.row(row)[bin + lane_index()] : 1;
    const unsigned bits = __ballot_sync(all_lanes, mass == 0);
    least = fmin(least, mass);
    if (lane == lane_index()) own = bits;
    bin += bins_per_word;
    if (bin >= rows.bins) bin = 0, ++row;
  }
  if (thread_index() < rows.rows * rows.words()) empty_bins[thread_index()] = own;
  if (__any_sync(all_lanes, own != 0) && lane_index() == 0) findings->no_empty_bin = 0;
  if (least < T(least_centred_mass)) findings->no_huge_log = 0;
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
                   const grouping::group* groups, planar<centre_bin<T>> centres) {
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
  centres.write(blockIdx.y * rows.bins + bin, centre_bin_at(first, excess, count, rows.bins));
}

}  // namespace

template <class T>
void row_launch<T>::mark_empty_bins(const device& gpu, stored_rows<T> rows,
                                    std::uint32_t* empty_bins, row_findings* findings) {
  mark_empty<<<blocks_for(rows.rows * rows.words()), block_size, 0, gpu.stream()>>>(
      rows, empty_bins, findings);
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
                            std::span<const grouping::group> groups,
                            planar<centre_bin<T>> centres) {
  const dim3 grid(ceil_div(rows.bins, warp_size), groups.size());
  average_groups<<<grid, averaging_warps * warp_size, 0, gpu.stream()>>>(rows, row_in_slot,
                                                                         groups.data(), centres);
  check_launch("averaging rows");
}

template struct row_launch<float>;
template struct row_launch<double>;

}  // namespace kullback::cuda::pairs
