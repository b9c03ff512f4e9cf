#pragma once

#include "kernels/models/jobs.hpp"
#include "kernels/models/resampling/inverse_cdf.hpp"

// The stages of a bootstrap, before and after those of a fit.

namespace kullback {

/// The values to which measurements were rounded.
struct lattice {
  double origin = 0, step = 0;  ///< A step of 0 rounds nothing.
  range allowed = {};           ///< A value that would leave this stays as it is.

  KULLBACK_HD double nearest(double x) const {
    if (step == 0) return x;
    const double rounded = origin + step * math::floor((x - origin) / step + 0.5);
    return rounded >= allowed.lower && rounded <= allowed.upper ? rounded : x;
  }
};

enum class draw_scheme {
  observations,  ///< Each from the `model`.
  censored,      ///< The same, against one of the `limits`, whose CDF is `chances`.
  exposed,       ///< The same, of whose events each stays with the observation's own chance.
  counts,        ///< Of a `total`. Each cell takes its chance of what the earlier ones left.
};

/// By runs, except for counts. A draw depends only on the seed, its data set's number and its
/// place.
struct draw_sets {
  static constexpr std::int64_t run = 128;

  draw_scheme scheme = {};
  std::int64_t size = 0;  ///< The draws in a data set.
  double total = 0;
  censoring side = censoring::none;
  lattice rounding = {};
  inverse_cdf model = {};
  const double *chances = nullptr, *limits = nullptr;
  std::int64_t limit_count = 0;

  std::uint64_t seed = 0;
  std::int64_t first = 0;  ///< The number of the group's first data set.
  double *drawn = nullptr, *upper = nullptr;

  std::int64_t parts() const { return scheme == draw_scheme::counts ? 1 : ceil_div(size, run); }
};

/// Holds each data set against its fit in the `table`. It runs for the family, and then for each of
/// its limits.
struct measure_edf : cell_job {
  edf_statistic statistic = {};
  censoring side = censoring::none;
  family_traits fitted = {};
  int limit = -1;            ///< Which of the family's limits that is, if any.
  bool alternative = false;  ///< Whether the fits name the alternative parameter.
  int listed = 0;
  matrix_view<double> table = {};
  double* results = nullptr;  ///< NaN for a data set that has no fit.
};

}  // namespace kullback
