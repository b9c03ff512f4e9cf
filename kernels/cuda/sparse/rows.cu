#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/run_cub.hpp"
#include "kernels/cuda/sparse/rows.hpp"
#include "kernels/cuda/sparse/warp.cuh"
#include "kernels/math/partition_point.hpp"
#include "kernels/sparse_input.hpp"

// Mapping, in this file: a warp for each row, or for each 32 entries.

namespace kullback::cuda {

struct sparse_memory::findings {
  unsigned long long longest;
  int any_bad, any_unsorted;
};

namespace {

using sparse::row;

/// Copies each row's entries to the same places in `bins` and `weights`, and checks its structure.
__global__ void gather_rows(any_rows source, row* rows, std::int64_t* bins, double* weights,
                            std::int64_t* bounds, int* any_bad, int* any_unsorted) {
  const std::int64_t index = warp_index();
  if (index >= source.rows) return;
  std::int64_t first = index * source.columns, end = first + source.columns;
  if (source.is_sparse) {
    first = index_at(source, source.row_starts, index);
    end = index_at(source, source.row_starts, index + 1);
    if (first < 0 || end < first || end > source.values.rows) {
      *any_bad = 1;
      return;
    }
  }
  if (lane_index() == 0) {
    rows[index] = {bins + first, weights + first, end - first};
    bounds[index + 1] = end;
    if (index == 0) bounds[0] = first;
  }
  for (std::int64_t at = first + lane_index(); at < end; at += warp_size) {
    const std::int64_t bin = source.is_sparse ? index_at(source, source.indices, at) : at - first;
    if (bin < 0 || bin >= source.columns) *any_bad = 1;
    if (source.is_sparse && at > first && bin < index_at(source, source.indices, at - 1))
      *any_unsorted = 1;
    bins[at] = bin;
    weights[at] =
        value_at(source.values, source.is_sparse ? at : index, source.is_sparse ? 0 : bin);
  }
}

/// In sorted rows, adds up repeats, drops zeros, checks the weights and normalises them.
__global__ void normalise_rows(row* rows, std::int64_t count, sparse::smoothing rule, int* any_bad,
                               unsigned long long* longest) {
  if (warp_index() >= count) return;
  row own = rows[warp_index()];
  std::int64_t kept = 0, previous = -1;
  for (std::int64_t first = 0; first < own.size; first += warp_size) {
    const std::int64_t at = first + lane_index(), bin = at < own.size ? own.bins[at] : -1;
    const std::int64_t below = __shfl_up_sync(all_lanes, bin, 1);
    double weight = 0;
    if (bin != (lane_index() == 0 ? previous : below)) {
      for (std::int64_t next = at; next < own.size && own.bins[next] == bin; ++next)
        weight += own.masses[next];
    }
    previous = __shfl_sync(all_lanes, bin, warp_size - 1);
    if (!is_weight(weight)) *any_bad = 1;
    const unsigned keeping = __ballot_sync(all_lanes, weight > 0);
    __syncwarp();
    if (weight > 0) {
      const std::int64_t place = kept + __popc(keeping & ((1U << lane_index()) - 1));
      own.bins[place] = bin;
      own.masses[place] = weight;
    }
    kept += __popc(keeping);
  }
  __syncwarp();
  own.size = kept;
  if (kept == 0 && rule.pseudocount == 0) *any_bad = 1;
  rule.normalise(whole_warp(), own);
  if (lane_index() != 0) return;
  rows[warp_index()] = own;
  atomicMax(longest, static_cast<unsigned long long>(kept));
}

__device__ __noinline__ void describe_row(const sparse::pair_form& form, sparse::side which,
                                          const loaded_rows& loaded, feature_pair* features,
                                          sparse::row_figures* figures) {
  const row own = loaded.rows[warp_index()];
  features += loaded.start_of(own);
  const sparse::row_figures found = form.describe(
      whole_warp(), which, own, [features](std::int64_t at, double first, double second) {
        features[at] = {first, second};
      });
  if (lane_index() == 0) figures[warp_index()] = found;
}

/// Gives each entry its features, its row, and itself as a pair for sorting.
__global__ void describe_database(const __grid_constant__ sparse::pair_form form,
                                  const __grid_constant__ loaded_rows loaded,
                                  feature_pair* features, sparse::row_figures* figures,
                                  std::uint64_t* keys, std::int64_t* places, int* owners) {
  if (warp_index() >= loaded.count) return;
  describe_row(form, sparse::side::q, loaded, features, figures);
  const row own = loaded.rows[warp_index()];
  for (std::int64_t at = lane_index(); at < own.size; at += warp_size) {
    const std::int64_t place = loaded.start_of(own) + at;
    keys[place] = own.bins[at];
    places[place] = place;
    owners[place] = static_cast<int>(warp_index());
  }
}

__global__ void post_entries(std::int64_t entries, const std::int64_t* places, const int* owners,
                             const feature_pair* features, int* posted_rows,
                             feature_pair* posted_features) {
  const std::int64_t at = thread_index();
  if (at >= entries || places[at] < 0) return;
  posted_rows[at] = owners[places[at]];
  posted_features[at] = features[places[at]];
}

__global__ void describe_queries(const __grid_constant__ sparse::pair_form form,
                                 const __grid_constant__ loaded_rows loaded, feature_pair* features,
                                 sparse::row_figures* figures, const std::uint64_t* posted_bins,
                                 std::int64_t posted, located_rows::range* ranges) {
  if (warp_index() >= loaded.count) return;
  describe_row(form, sparse::side::p, loaded, features, figures);
  const row own = loaded.rows[warp_index()];
  for (std::int64_t at = lane_index(); at < own.size; at += warp_size) {
    const auto first_from = [&](std::uint64_t bin) {
      return math::partition_point(posted, [&](std::int64_t i) { return posted_bins[i] < bin; });
    };
    ranges[loaded.start_of(own) + at] = {first_from(own.bins[at]), first_from(own.bins[at] + 1)};
  }
}

int bits_for(std::int64_t bins) { return std::bit_width(static_cast<std::uint64_t>(bins)); }

/// Throws the error of rows on the device that a kernel found bad.
[[noreturn]] void refuse_rows(const device& gpu, std::string_view argument, any_rows source,
                              double pseudocount) {
  std::vector<char> copies[3];
  const auto fetched = [&](int which, const void* first, std::int64_t bytes) {
    copies[which].resize(bytes);
    gpu.copy(copies[which].data(), static_cast<const char*>(first), bytes);
    return copies[which].data();
  };
  const any_input values = source.values;
  const std::int64_t size = size_of(values.type), index_size = size_of(source.index_type);
  buffer packed;
  if (values.rows > 0)
    pack_rows(gpu, values, packed.reserve<char>(values.rows * values.columns * size),
              values.columns);
  source.values = {values.type,
                   fetched(0, packed.reserve<char>(0), values.rows * values.columns * size),
                   matrix_view<char>{nullptr, values.rows, values.columns}};
  if (source.is_sparse) {
    source.indices = fetched(1, source.indices, values.rows * index_size);
    source.row_starts = fetched(2, source.row_starts, (source.rows + 1) * index_size);
  }
  gpu.synchronize();
  canonical_rows().append(argument, source, 0, source.rows, pseudocount);
  refuse_changing_input();
}

}  // namespace

/// The host drops what need not travel, and finds any fault on its way.
void sparse_memory::upload(const device& gpu, std::string_view argument, const any_rows& source,
                           double pseudocount, loaded_rows& made) {
  canonical_rows own;
  own.append(argument, source, 0, source.rows, pseudocount);
  made.entries = std::ssize(own.bins);
  auto* const bins = bins_.upload<std::int64_t>(gpu, own.bins);
  auto* const weights = masses_.upload<double>(gpu, own.weights);
  std::vector<row> rows(source.rows);
  for (std::int64_t index = 0; index < source.rows; ++index) {
    const std::int64_t first = own.starts[index];
    rows[index] = {bins + first, weights + first, own.starts[index + 1] - first};
  }
  made.rows = rows_.upload<row>(gpu, rows);
  made.bins = bins;
  gpu.synchronize();
}

void sparse_memory::gather(const device& gpu, std::string_view argument, const any_rows& source,
                           double pseudocount, findings* found, loaded_rows& made) {
  made.entries = source.values.rows * source.values.columns;
  if (made.entries > 0) check_location(argument, source.values);
  for (const void* indices : {made.entries > 0 ? source.indices : nullptr, source.row_starts}) {
    if (indices != nullptr)
      check_location(argument, indices, source.device(), size_of(source.index_type));
  }
  auto* const bins = bins_.reserve<std::int64_t>(made.entries);
  auto* const weights = masses_.reserve<double>(made.entries);
  row* const rows = rows_.reserve<row>(source.rows);
  made.rows = rows;
  made.bins = bins;
  buffer bounds_memory, spare_bins, spare_weights, workspace;
  auto* const bounds = bounds_memory.reserve<std::int64_t>(source.rows + 1);
  launch_warps(gpu, "reading sparse rows", source.rows, gather_rows, source, rows, bins, weights,
               bounds, &found->any_bad, &found->any_unsorted);
  findings seen{};
  gpu.copy(&seen, found, 1);
  gpu.synchronize();
  if (seen.any_bad != 0) refuse_rows(gpu, argument, source, pseudocount);
  if (seen.any_unsorted == 0) return;

  if (std::max(made.entries, source.rows) > INT32_MAX) {
    throw invalid_input(std::string(argument) +
                        " has unsorted indices, and a GPU sorts fewer than 2^31: sort them first");
  }
  auto* const keys = spare_bins.reserve<std::uint64_t>(made.entries);
  auto* const values = spare_weights.reserve<double>(made.entries);
  gpu.copy(keys, reinterpret_cast<const std::uint64_t*>(bins), made.entries);
  gpu.copy(values, weights, made.entries);
  run_cub(workspace, "sorting sparse rows", [&](void* memory, std::size_t& bytes) {
    return cub::DeviceSegmentedRadixSort::SortPairs(
        memory, bytes, keys, reinterpret_cast<std::uint64_t*>(bins), values, weights,
        static_cast<int>(made.entries), static_cast<int>(source.rows), bounds, bounds + 1, 0,
        bits_for(source.columns), gpu.stream());
  });
  gpu.synchronize();
}

loaded_rows sparse_memory::load(const device& gpu, std::string_view argument,
                                const any_rows& source, sparse::smoothing rule) {
  loaded_rows made{.count = source.rows};
  if (source.rows == 0) return made;
  findings* const found = findings_.reserve<findings>(1);
  gpu.fill(found, 0, 1);
  if (source.device() == host_memory) {
    upload(gpu, argument, source, rule.pseudocount, made);
  } else {
    gather(gpu, argument, source, rule.pseudocount, found, made);
  }
  launch_warps(gpu, "normalising sparse rows", made.count, normalise_rows,
               rows_.reserve<row>(made.count), made.count, rule, &found->any_bad, &found->longest);
  findings seen{};
  gpu.copy(&seen, found, 1);
  gpu.synchronize();
  if (seen.any_bad != 0) refuse_rows(gpu, argument, source, rule.pseudocount);
  made.longest = static_cast<std::int64_t>(seen.longest);
  return made;
}

postings sparse_memory::invert(const device& gpu, const sparse::pair_form& form,
                               const loaded_rows& rows) {
  if (rows.count > INT32_MAX) throw invalid_input("a GPU holds fewer than 2^31 sparse rows");
  const std::int64_t size = rows.entries;
  buffer memory[6];
  auto* const keys = memory[0].reserve<std::uint64_t>(size);
  auto* const places = memory[1].reserve<std::int64_t>(size);
  auto* const sorted_places = memory[2].reserve<std::int64_t>(size);
  int* const owners = memory[3].reserve<int>(size);
  auto* const features = memory[4].reserve<feature_pair>(size);
  auto* const sorted_keys = sorted_bins_.reserve<std::uint64_t>(size);
  int* const posted_rows = posted_rows_.reserve<int>(size);
  auto* const posted_features = posted_features_.reserve<feature_pair>(size);
  auto* const figures = q_figures_.reserve<sparse::row_figures>(rows.count);
  if (size > 0) {
    gpu.fill(keys, 0xff, size);
    gpu.fill(places, 0xff, size);
  }
  launch_warps(gpu, "describing sparse rows", rows.count, describe_database, form, rows, features,
               figures, keys, places, owners);
  if (size > 0) {
    // The sort is stable, so the rows of a bin stay in order.
    run_cub(memory[5], "inverting sparse rows", [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, places,
                                             sorted_places, size, 0, bits_for(form.rows.bins),
                                             gpu.stream());
    });
  }
  launch_warps(gpu, "inverting sparse rows", ceil_div(size, warp_size), post_entries, size,
               sorted_places, owners, features, posted_rows, posted_features);
  gpu.synchronize();
  return {sorted_keys, posted_rows, posted_features, figures};
}

located_rows sparse_memory::locate(const device& gpu, const sparse::pair_form& form,
                                   const loaded_rows& rows, const postings& index,
                                   std::int64_t index_size) {
  auto* const ranges = ranges_.reserve<located_rows::range>(rows.entries);
  auto* const features = features_.reserve<feature_pair>(rows.entries);
  auto* const figures = p_figures_.reserve<sparse::row_figures>(rows.count);
  launch_warps(gpu, "describing sparse rows", rows.count, describe_queries, form, rows, features,
               figures, index.bins, index_size, ranges);
  return {ranges, features, figures};
}

}  // namespace kullback::cuda
