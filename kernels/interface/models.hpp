#pragma once

#include <span>
#include <vector>

#include "kernels/models/candidates.hpp"
#include "kernels/models/cells.hpp"
#include "support/large_vector.hpp"

namespace kullback {

class descent;

/// Distinct values in rising order, and how often each occurs.
struct tabulation {
  large_vector<double> values, counts;
};

/// Every candidate against every data set. All memory is the host's.
struct sweep_job {
  kullback::scoring scoring;
  cell_table data;
  grid_view grid;
  double units_per_nat = 1;

  /// Stop at the sums over cells, and write those in place of the divergences.
  bool sums_only = false;
  /// Such sums, to use in place of the cells: for each data set, one or one per value of the first
  /// parameter.
  std::span<const double> shared_sums = {};

  double* divergences = nullptr;  ///< Optional: a row of candidates for each data set.
  std::span<best_candidate> best = {};

  /// The shared sums of one data set, as one more axis of the grid.
  KULLBACK_HD axis_view shared_axis(std::int64_t set) const {
    const auto size = static_cast<std::int64_t>(shared_sums.size() / data.sets.size());
    return {.table = shared_sums.data() + set * size,
            .table_size = size,
            .size = size,
            .stride = grid.axes[0].stride};
  }
};

class model_kernels {
 public:
  virtual ~model_kernels() = default;

  /// The observations are finite.
  virtual tabulation tabulate(std::span<const double> observations) = 0;
  virtual void sweep(const sweep_job& job) = 0;
  /// Runs each descent to its end. All have the same number of free parameters.
  virtual void descend(const scoring& scoring, const cell_table& data,
                       std::span<descent> descents) = 0;
  /// Whether `sweep` can stop at, and start from, shared sums.
  virtual bool shares_sums() const { return true; }
};

}  // namespace kullback
