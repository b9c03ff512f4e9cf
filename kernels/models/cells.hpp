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
///
/// Paired data has no shares to compare: every `log_weight` is 0, which makes `kl` the
/// cross-entropy. Its intervals rise by their lower edges, and may overlap.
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
  bool paired = false, exposed = false;
  family::outcome truncation_lower{}, truncation_upper{};
  /// A partition's upper tail is a cell only for candidates that reach it. For the others, the
  /// remaining weights are renormalised by adding `log_without_tail`.
  double tail_start = 0, log_without_tail = 0;

  KULLBACK_HD std::int64_t cells() const { return points + intervals; }
  /// Whether its score cannot be negative.
  KULLBACK_HD bool has_floor() const { return !estimated && !paired; }
  /// Whether the family's `optimum` says how many minima there are.
  KULLBACK_HD bool has_plain_likelihood() const {
    return only_likelihood || (exposed && !truncated);
  }
};

/// The cells of some data sets, in a back end's memory.
struct cell_table {
  cell_set* sets = nullptr;
  point* points = nullptr;
  /// Beside each point of a discrete family, 1 / x for its recurrence; or its exposure.
  double* inverses = nullptr;
  interval* intervals = nullptr;
  std::int64_t size = 0;
  std::int64_t most_points = 0, most_intervals = 0;  ///< Of any one data set.
  bool truncated = false;
  bool paired = false, exposed = false;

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
