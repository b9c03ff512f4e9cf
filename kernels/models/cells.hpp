#pragma once

#include <cstdint>
#include <span>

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
struct cell_set {
  std::int64_t first_point = 0, points = 0;
  std::int64_t first_interval = 0, intervals = 0;
  family::moments moments;
  double entropy = 0;
  /// Untruncated points under a likelihood measure, which a family may score from `moments`.
  bool plain = false;
  /// The entropy is an estimate, so the divergence may be negative.
  bool estimated = false;
  bool truncated = false;
  family::outcome truncation_lower{}, truncation_upper{};
  /// A partition's upper tail is a cell only for candidates that reach it. For the others, the
  /// remaining weights are renormalised by adding `log_without_tail`.
  double tail_start = 0, log_without_tail = 0;

  KULLBACK_HD std::int64_t cells() const { return points + intervals; }
};

struct cell_table {
  std::span<const cell_set> sets;
  std::span<const point> points;
  std::span<const interval> intervals;
};

/// Positions in `family::list` and `measure::list`.
struct scoring {
  int family = 0;
  int measure = 0;
  int parameters = 0;
  bool alternative = false;  ///< Candidates give the family's alternative parameter.
};

}  // namespace kullback
