#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda/std/functional>

#include "kernels/cuda/models/stages.hpp"
#include "kernels/models/cells/checks.hpp"
#include "kullback/error.hpp"

// Each data set's distinct values and counts get `most_values` places in two arrays, and
// its partners in a third.

namespace kullback::cuda {
namespace {

/// Observations are sorted by the whole card, one data set at a time, if one has more.
constexpr std::int64_t most_for_one_team = 1 << 15;

/// Mapping: a team per data set. Counts in rising order need nothing more.
__global__ void read_kernel(team crew, batch_view data, tally* tallies, double* values,
                            double* counts, census* total) {
  const std::int64_t set = thread_index() / crew.size;
  if (set >= data.size) return;
  tally own = open_tally(crew, data.kind, data[set]);
  bool rising = true;
  if (!own.fault && is_sample(data.kind)) {
    own.values = values + set * data.most_values;
    own.counts = counts + set * data.most_values;
    rising = merge_ties(crew, data[set], own);
  }
  tallies[set] = own;
  report(total, {.values = rising ? own.size : 0, .unsorted = !rising});
}

/// Mapping: a team per data set.
__global__ void merge_kernel(team crew, batch_view data, tally* tallies, const double* values,
                             const double* counts, census* total) {
  const std::int64_t set = thread_index() / crew.size, first = set * data.most_values;
  if (set >= data.size) return;
  tally own = tallies[set];
  merge_ties(crew, {values + first, counts + first, own.size, own.size}, own);
  tallies[set].size = own.size;
  report(total, {.values = own.size});
}

/// Mapping: a team per data set. It lists the partner and the place of each pair that was seen.
__global__ void list_pairs_kernel(team crew, batch_view data, tally* tallies, double* keys,
                                  double* order) {
  const std::int64_t set = thread_index() / crew.size, first = set * data.most_values;
  if (set >= data.size) return;
  const data_view given = data[set];
  tally own = open_tally(crew, data.kind, given);
  own.size = crew.compact(
      own.fault ? 0 : given.size, [&](std::int64_t i) { return given.weight(i) > 0; },
      [](std::int64_t i) { return i; },
      [&](std::int64_t place, std::int64_t i) {
        keys[first + place] = given.partners[i];
        order[first + place] = double(i);
      });
  tallies[set] = own;
}

/// Mapping: a thread per place.
__global__ void key_by_value_kernel(batch_view data, const tally* tallies, double* keys,
                                    const double* order) {
  const std::int64_t place = thread_index(), set = place / data.most_values;
  if (set < data.size && place % data.most_values < tallies[set].size)
    keys[place] = data[set].values[std::int64_t(order[place])];
}

/// Mapping: a team per data set.
__global__ void merge_pairs_kernel(team crew, batch_view data, tally* tallies, const double* order,
                                   double* distinct, census* total) {
  const std::int64_t set = thread_index() / crew.size, first = set * data.most_values;
  if (set >= data.size) return;
  const data_view given = data[set];
  tally own = tallies[set];
  const std::int64_t listed = own.size;
  own.size = 0;
  own.values = distinct + 3 * first;
  own.counts = own.values + data.most_values;
  own.partners = own.counts + data.most_values;
  const auto pair_at = [&](std::int64_t place) {
    const auto i = std::int64_t(order[first + place]);
    return counted_pair{given.values[i], given.partners[i], given.weight(i)};
  };
  merge_pairs(crew, listed, pair_at, own);
  tallies[set] = own;
  report(total, {.values = own.size});
}

struct segment_edge {
  const tally* tallies;
  int room;
  bool end;
  __host__ __device__ int operator()(int set) const {
    return set * room + (end ? int(tallies[set].size) : 0);
  }
};

/// Mapping: a thread per place. +inf stands for what is missing or not finite.
__global__ void pad_kernel(batch_view data, std::int64_t set, double* out) {
  const std::int64_t at = thread_index();
  if (at >= data.most_values) return;
  const data_view own = data[set];
  out[at] =
      at < own.size && fabs(own.values[at]) < math::infinity ? own.values[at] : math::infinity;
}

/// Mapping: a thread per data set, whose tally holds only the number of its runs.
__global__ void unpad_kernel(batch_view data, tally* tallies, double* values, double* counts,
                             census* total) {
  const std::int64_t set = thread_index();
  if (set >= data.size) return;
  const std::int64_t size = data[set].size;
  tally own{values + set * data.most_values, counts + set * data.most_values, tallies[set].size,
            double(size), true};
  const double padding = own.values[own.size - 1] == math::infinity ? own.counts[--own.size] : 0;
  if (size == 0 || padding != double(data.most_values - size))
    own = open_tally({}, data.kind, data[set]);
  tallies[set] = own;
  report(total, {.values = own.size});
}

}  // namespace

tally* device_stages::tabulate(const batch_view& data) {
  const device_scope scope(gpu_);
  const std::int64_t places = is_sample(data.kind) ? data.size * data.most_values : 0;
  auto* tallies = tallies_.reserve<tally>(data.size);
  if (is_paired(data.kind)) {
    tabulate_pairs(data, tallies);
    return tallies;
  }
  double *values = distinct_.reserve<double>(2 * places), *counts = values + places;
  if (data.kind == data_kind::observations && data.most_values > most_for_one_team) {
    tabulate_long(data, tallies, values, counts);
    return tallies;
  }
  const team crew = team_for(gpu_, data.size);
  const unsigned threads = stage_threads(gpu_);
  read_kernel<<<blocks_for(data.size * crew.size, threads), threads, 0, gpu_.stream()>>>(
      crew, data, tallies, values, counts, reports());
  check_launch("checking the data");
  census found;
  gpu_.copy(&found, reports(), 1);
  gpu_.synchronize();
  if (found.unsorted != 0) sort_tallies(data, tallies, values, counts);
  return tallies;
}

void device_stages::sort_segments(const batch_view& data, const tally* tallies, double* (&keys)[2],
                                  double* (&payloads)[2]) {
  const std::int64_t places = data.size * data.most_values;
  if (places > INT_MAX) throw device_error("a GPU cannot sort a table of more than 2^31 entries");
  cub::DoubleBuffer<double> own_keys(keys[0], keys[1]), own_payloads(payloads[0], payloads[1]);
  const auto edges = [&](bool end) {
    return thrust::make_transform_iterator(
        thrust::counting_iterator<int>(0),
        segment_edge{tallies, static_cast<int>(data.most_values), end});
  };
  run_cub(workspace_, "sorting the data", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::StableSortPairs(
        workspace, bytes, own_keys, own_payloads, static_cast<int>(places),
        static_cast<int>(data.size), edges(false), edges(true), gpu_.stream());
  });
  if (own_keys.selector != 0) std::swap(keys[0], keys[1]);
  if (own_payloads.selector != 0) std::swap(payloads[0], payloads[1]);
}

void device_stages::sort_tallies(const batch_view& data, tally* tallies, double* values,
                                 double* counts) {
  const std::int64_t places = data.size * data.most_values;
  auto* spare = sorted_.reserve<double>(2 * places);
  double *keys[] = {values, spare}, *weights[] = {counts, spare + places};
  sort_segments(data, tallies, keys, weights);
  const team crew = team_for(gpu_, data.size);
  const unsigned threads = stage_threads(gpu_);
  merge_kernel<<<blocks_for(data.size * crew.size, threads), threads, 0, gpu_.stream()>>>(
      crew, data, tallies, keys[0], weights[0], reports());
  check_launch("counting ties");
}

/// Two stable sorts of the pairs' places, by partner and then by value, put them in order.
void device_stages::tabulate_pairs(const batch_view& data, tally* tallies) {
  const std::int64_t places = data.size * data.most_values;
  auto *distinct = distinct_.reserve<double>(3 * places),
       *spare = sorted_.reserve<double>(4 * places);
  double *keys[] = {spare, spare + places}, *order[] = {spare + 2 * places, spare + 3 * places};
  const team crew = team_for(gpu_, data.size);
  const unsigned threads = stage_threads(gpu_), blocks = blocks_for(data.size * crew.size, threads);
  list_pairs_kernel<<<blocks, threads, 0, gpu_.stream()>>>(crew, data, tallies, keys[0], order[0]);
  check_launch("checking the data");
  if (places == 0) return;
  sort_segments(data, tallies, keys, order);
  key_by_value_kernel<<<blocks_for(gpu_, places), block_threads(gpu_), 0, gpu_.stream()>>>(
      data, tallies, keys[0], order[0]);
  check_launch("sorting the data");
  sort_segments(data, tallies, keys, order);
  merge_pairs_kernel<<<blocks, threads, 0, gpu_.stream()>>>(crew, data, tallies, order[0], distinct,
                                                            reports());
  check_launch("counting ties");
}

void device_stages::tabulate_long(const batch_view& data, tally* tallies, double* values,
                                  double* counts) {
  const std::int64_t room = data.most_values;
  auto* spare = sorted_.reserve<double>(2 * room);
  for (std::int64_t set = 0; set < data.size; ++set) {
    cub::DoubleBuffer<double> keys(spare, spare + room);
    pad_kernel<<<blocks_for(gpu_, room), block_threads(gpu_), 0, gpu_.stream()>>>(data, set, spare);
    check_launch("checking observations");
    run_cub(workspace_, "sorting observations", [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, room, 0, 64, gpu_.stream());
    });
    run_cub(workspace_, "counting observations", [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(workspace, bytes, keys.Current(), values + set * room,
                                            thrust::constant_iterator<double>(1),
                                            counts + set * room, &tallies[set].size,
                                            ::cuda::std::plus<>(), room, gpu_.stream());
    });
  }
  unpad_kernel<<<blocks_for(data.size, 32), 32, 0, gpu_.stream()>>>(data, tallies, values, counts,
                                                                    reports());
  check_launch("counting observations");
}

}  // namespace kullback::cuda
