#pragma once

#include <algorithm>

#include "kernels/cuda/device.hpp"
#include "kernels/interface/models.hpp"
#ifdef __CUDACC__
#include "kernels/cuda/threads.cuh"
#endif

namespace kullback {
struct rounded_cell;
}

namespace kullback::cuda {

/// `width` candidates against each of `groups` data sets: its items. All memory is the device's.
struct score_tile {
  sweep_job job;
  std::int64_t groups = 0, width = 0;
  std::int64_t first_set = 0, first_candidate = 0;
  /// How many threads share a candidate's cells.
  std::int64_t parts = 1;
  bool skips_points = false;
  /// If set, only these items are scored, and their sums lie in this order.
  const int *chosen = nullptr, *chosen_count = nullptr;

  KULLBACK_HD std::int64_t items() const { return groups * width; }
  KULLBACK_HD std::int64_t places() const { return chosen != nullptr ? *chosen_count : items(); }
  KULLBACK_HD unsigned item_at(unsigned place) const {
    return chosen != nullptr ? chosen[place] : place;
  }
  // A tile has far fewer than 2^31 items, and a GPU divides 32 bits much faster.
  KULLBACK_HD std::int64_t set_of(unsigned item) const {
    return first_set + item / unsigned(width);
  }
  KULLBACK_HD std::int64_t candidate_of(unsigned item) const {
    return first_candidate + item % unsigned(width);
  }
  template <class Family>
  KULLBACK_HD family::values theta_of(unsigned item) const {
    return job.grid(candidate_of(item), Family::parameters.size(), job.scoring.alternative);
  }
};

inline unsigned block_threads(const device& gpu) {
  return static_cast<unsigned>(gpu.tuned().model_block_threads);
}
inline unsigned blocks_for(std::int64_t threads, unsigned each) {
  return static_cast<unsigned>(ceil_div(threads, each));
}
inline unsigned blocks_for(const device& gpu, std::int64_t threads) {
  return blocks_for(threads, block_threads(gpu));
}

/// How many sums over such cells the card takes between two chances to cancel.
inline double sums_between_looks(const device& gpu, std::int64_t points, std::int64_t intervals) {
  constexpr std::int64_t terms_per_sum = 10, terms_per_interval = 10;
  return static_cast<double>(gpu.terms_per_report<double>()) /
         static_cast<double>(terms_per_sum + points + terms_per_interval * intervals);
}

/// How many threads should share each of so many sums, to fill the card and bound the rounding.
inline std::int64_t parts_for(const device& gpu, double sums, std::int64_t points,
                              std::int64_t intervals) {
  constexpr std::int64_t most_cells_per_thread = 4096;
  const std::int64_t cells = std::max<std::int64_t>(points + intervals, 1);
  const double wanted = std::ceil(
      static_cast<double>(gpu.multiprocessors() * gpu.tuned().model_threads_per_multiprocessor) /
      sums);
  const std::int64_t least_cells =
      intervals < points ? gpu.tuned().model_least_cells_per_thread : 1;
  return std::clamp(static_cast<std::int64_t>(wanted), ceil_div(cells, most_cells_per_thread),
                    ceil_div(cells, least_cells));
}

/// Enqueue sums[place * parts + part], for each of the `cell_kinds`.
void sum_points(const device& gpu, const score_tile& tile, double* sums);
void sum_intervals_too(const device& gpu, const score_tile& tile, double* sums);
void sum_truncated(const device& gpu, const score_tile& tile, double* sums);

/// Enqueues out[item] = the item's divergence, from its `parts` sums or from the shared ones.
void finish(const device& gpu, const score_tile& tile, const double* sums, std::int64_t parts,
            double* out);

/// Each data set's cells in float32: its points, then its intervals.
struct rounded_cells {
  rounded_cell* cells;
  std::int64_t room;  ///< For each data set.
};
/// These enqueue the steps of `screen.hpp`. `screen` adds its bounds to the sums.
void round_cells(const device& gpu, const cell_table& data, rounded_cells out);
bool screens_intervals(int family);
void screen(const device& gpu, const score_tile& tile, rounded_cells cells, double* sums);

/// Enqueues a list of the items that may be as good as their data set's `best`, by their lower
/// `bounds`; or, given `leaders`, of those alone. The others' scores become +inf.
void choose_survivors(const device& gpu, const score_tile& tile, const double* bounds,
                      const best_candidate* leaders, int* chosen, int* count, double* scores);

}  // namespace kullback::cuda
