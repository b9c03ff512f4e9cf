#include "kernels/cuda/models/summariser.hpp"

#include <bit>

#include "kernels/cuda/models/scoring.hpp"
#include "kernels/cuda/threads.cuh"
#include "kernels/interface/summary.hpp"

namespace kullback::cuda {
namespace {

constexpr unsigned summary_block = 256;

/// Doubles as integers in the same order, for `atomicMin`. The key of all ones is no number's.
using key = unsigned long long;
constexpr key sign_bit = key{1} << 63;

__device__ key key_of(double value) {
  const auto bits = static_cast<key>(__double_as_longlong(fmin(value, HUGE_VAL)));
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}
double value_of(key ordered) {
  return std::bit_cast<double>((ordered & sign_bit) != 0 ? ordered ^ sign_bit : ~ordered);
}

/// Mapping: a thread per score. Neighbours in a warp that share a place send one atomic.
/// Bound:   reading the scores.
__global__ void least_kernel(scored_tile tile, std::int64_t stride, unsigned places, key* least) {
  constexpr unsigned no_place = ~0U;
  const auto item = static_cast<unsigned>(thread_index()), width = unsigned(tile.width);
  unsigned place = no_place;
  key own = ~key{0};
  if (item < tile.rows * tile.width) {
    const auto run = unsigned((tile.first_candidate % stride + item % width) / stride);
    place = item / width * places + run % places;
    own = key_of(tile.scores[item]);
  }
  for (int offset = 1; stride > 1 && offset < warp_size; offset *= 2) {
    const key other = __shfl_down_sync(all_lanes, own, offset);
    if (__shfl_down_sync(all_lanes, place, offset) == place) own = min(own, other);
  }
  const bool follows = __shfl_up_sync(all_lanes, place, 1) == place && lane_index() > 0;
  if (place != no_place && !(follows && stride > 1) && own < least[place])
    atomicMin(least + place, own);
}

/// Mapping: a thread per score. The list's order varies, but no result depends on it.
__global__ void within_kernel(scored_tile tile, const double* limits, best_candidate* survivors,
                              int room, int* count) {
  const std::int64_t item = thread_index();
  if (item >= tile.rows * tile.width) return;
  if (!(tile.scores[item] <= limits[unsigned(item) / unsigned(tile.width)])) return;
  if (const int at = atomicAdd(count, 1); at < room) survivors[at] = {tile.scores[item], item};
}

}  // namespace

std::vector<double> summariser::least_by_place(const scored_tile& tile, std::int64_t stride,
                                               std::int64_t places) {
  std::vector<key> found(tile.rows * places);
  key* least = keys_.reserve<key>(std::ssize(found));
  gpu_.fill(least, 0xff, std::ssize(found));
  least_kernel<<<blocks_for(tile.rows * tile.width, summary_block), summary_block, 0,
                 gpu_.stream()>>>(tile, stride, static_cast<unsigned>(places), least);
  check_launch("finding a profile");
  gpu_.copy(found.data(), least, std::ssize(found));
  gpu_.synchronize();
  std::vector<double> values(found.size());
  std::ranges::transform(found, values.begin(), value_of);
  return values;
}

bool summariser::offer_within(const scored_tile& tile, std::span<const double> limits,
                              running_summary* summaries) {
  const std::int64_t items = tile.rows * tile.width, room = ceil_div(items, 4);
  auto* survivors = survivors_.reserve<best_candidate>(room);
  int* count = count_.reserve<int>(1);
  gpu_.fill(count, 0, 1);
  within_kernel<<<blocks_for(items, summary_block), summary_block, 0, gpu_.stream()>>>(
      tile, keys_.upload(gpu_, limits), survivors, static_cast<int>(room), count);
  check_launch("choosing the top candidates");
  const int survived = gpu_.fetch(count);
  if (survived > room) return false;

  std::vector<best_candidate> found(survived);
  gpu_.copy(found.data(), survivors, survived);
  gpu_.synchronize();
  for (const best_candidate& each : found) {
    const best_candidate own{each.divergence, tile.first_candidate + each.index % tile.width};
    summaries[each.index / tile.width].offer({&own, 1});
  }
  return true;
}

void summariser::add_top(const scored_tile& tile, running_summary* summaries) {
  // A row is dealt into piles. The k-th least of their minima is at least the row's k-th least, and
  // with many more piles than k few other scores lie below it.
  const std::int64_t top = summaries[0].top();
  const std::int64_t piles = std::max(4 * top, std::min<std::int64_t>(tile.width / 64, 4096)) | 1;
  if (2 * piles <= tile.width) {
    std::vector<double> minima = least_by_place(tile, 1, piles), limits(tile.rows);
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      const auto own = std::span(minima).subspan(row * piles, piles);
      std::nth_element(own.begin(), own.begin() + top - 1, own.end());
      limits[row] = std::min(own[top - 1], summaries[row].threshold());
    }
    if (offer_within(tile, limits, summaries)) return;
  }
  // Most of the tile is wanted, or tied.
  std::vector<double> scores(tile.rows * tile.width);
  gpu_.copy(scores.data(), tile.scores, std::ssize(scores));
  gpu_.synchronize();
  std::vector<best_candidate> all(tile.width);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    for (std::int64_t i = 0; i < tile.width; ++i)
      all[i] = {scores[row * tile.width + i], tile.first_candidate + i};
    summaries[row].offer(all);
  }
}

void summariser::add(const sweep_job& job, const scored_tile& tile) {
  if (job.summaries == nullptr) return;
  running_summary* summaries = job.summaries + tile.first_set;
  if (summaries[0].top() > 0) add_top(tile, summaries);
  for (int i = 0; i < max_parameters; ++i) {
    if (!summaries[0].has_profile(i)) continue;
    const axis_view& axis = job.grid.axes[i];
    const std::int64_t first = tile.first_candidate, last = first + tile.width - 1;
    const std::int64_t places = std::min(axis.size, last / axis.stride - first / axis.stride + 1);
    const std::vector<double> least =
        least_by_place(tile, axis.size == 1 ? job.grid.candidates : axis.stride, places);
    for (std::int64_t row = 0; row < tile.rows; ++row)
      summaries[row].lower(i, axis.index_of(first), std::span(least).subspan(row * places, places));
  }
}

}  // namespace kullback::cuda
