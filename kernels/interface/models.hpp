#pragma once

#include <span>
#include <vector>

#include "kernels/models/candidates.hpp"
#include "kernels/models/cells.hpp"
#include "kernels/models/shared_sums.hpp"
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
  shared_sums shared = {};

  double* divergences = nullptr;  ///< Optional: a row of candidates for each data set.
  std::span<best_candidate> best = {};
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
