#pragma once

#include <cstdint>

#include "kernels/families/family.hpp"

// Data as the back ends hold it against a model.

namespace kullback {

using family::point;

/// The outcomes in [lower, upper), and their share of the data.
struct alignas(16) interval {
  family::outcome lower, upper;
  double weight, log_weight;
};

/// One data set: a run of points and a run of intervals in a `cell_table`, each in rising order.
/// The `log_weight` of a continuous observation is minus the data's estimated entropy. Where a back
/// end scores continuous observations from their `moments`, only the least and greatest are points.
/// A data set that was refused has no cells.
struct cell_set {
  std::int64_t first_point = 0, points = 0;
  std::int64_t first_interval = 0, intervals = 0;
  family::moments moments{};
  double entropy = 0;
  /// Untruncated points under a likelihood measure, to which a family's `likelihood` applies.
  bool only_likelihood = false;
  /// The entropy is an estimate, so the divergence may be negative.
  bool estimated = false;
  bool truncated = false;
  family::outcome truncation_lower{}, truncation_upper{};
  /// A partition's upper tail is a cell only for candidates that reach it. For the others, the
  /// remaining weights are renormalised by adding `log_without_tail`.
  double tail_start = 0, log_without_tail = 0;

  KULLBACK_HD std::int64_t cells() const { return points + intervals; }
};

/// The cells of some data sets, in a back end's memory.
struct cell_table {
  cell_set* sets = nullptr;
  point* points = nullptr;
  /// Beside each point of a discrete family, 1 / x for its recurrence.
  double* inverses = nullptr;
  interval* intervals = nullptr;
  std::int64_t size = 0;
  std::int64_t most_points = 0, most_intervals = 0;  ///< Of any one data set.
  bool truncated = false;

  KULLBACK_HD point* points_of(const cell_set& set) const { return points + set.first_point; }
  KULLBACK_HD interval* intervals_of(const cell_set& set) const {
    return intervals + set.first_interval;
  }
};

/// How candidates are scored: `family` is the `code` of its traits, and `measure` a position in
/// `measure::list`.
struct scoring {
  int family = 0;
  int measure = 0;
  int parameters = 0;
  bool alternative = false;  ///< Candidates give the family's alternative parameter.
};

}  // namespace kullback
