#pragma once

#include "kernels/formula/numerics/scoring.hpp"
#include "kernels/models/candidates.hpp"
#include "kernels/models/cells.hpp"

namespace kullback::cuda {

inline constexpr int largest_formula_block = 256;
/// The doubles of shared memory for what a block's candidates share, and the most for one outcome.
inline constexpr int staging_room = 832, widest_staging = staging_room / 32;

/// Candidates that one block takes against one data set.
struct candidate_run {
  std::int64_t first;
  int count, set;
};

/// All memory is the device's. An item is a candidate against a data set.
struct formula_launch {
  const formula::set_plan* plans;
  const point* points;
  const interval* intervals;
  range covered;
  int most_panels;

  /// A sweep's tile: `width` candidates against each of some data sets. No block straddles a
  /// multiple of `row`, within which the slow parameters do not change.
  grid_view grid = {};
  std::int64_t first_candidate = 0, width = 0, row = 1;
  int first_set = 0, blocks_per_row = 1, blocks_per_set = 1;
  measure::cell_units units = {};

  /// Or a search's trials.
  const family::values* candidates = nullptr;
  const candidate_run* runs = nullptr;

  /// How many blocks share a run's cells. With several, each item's sums and then its total and its
  /// rounding go to `sums`, and a second kernel finishes them.
  int parts = 1;
  double *sums = nullptr, *scores = nullptr;
};

}  // namespace kullback::cuda
