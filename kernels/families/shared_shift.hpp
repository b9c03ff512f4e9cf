#pragma once

#include "kernels/families/parts.hpp"

namespace kullback::family {

/// A family whose ratio is (k + shift) factor, for a vector of candidates that have one shift, as
/// along a row of a grid. A lane then takes the logarithm for a count, and not for a candidate.
template <class Family>
struct with_shared_shift : Family {
  static constexpr int most_counts = 2048;

  template <class V>
  struct candidate : candidate_of<Family, V> {
    V log_factor;
    const double* logs;  ///< Of k + shift, from `first` on.
    double first;
  };

  /// For so many counts from `first`. Each thread keeps the logarithms for the row's next vector.
  template <class V>
  static candidate<V> sharing(const candidate_of<Family, V>& c, double first, int counts) {
    static thread_local struct {
      double shift, first, logs[most_counts];
      int counts;
    } kept;
    const double shift = first_lane(Family::recurrence::shift(c));
    if (kept.shift != shift || kept.first != first || kept.counts != counts) {
      V k = V::iota() + first;
      for (int i = 0; i < counts; i += V::lanes, k += V::lanes)
        quick_log(k + shift).store(kept.logs + i);
      kept.shift = shift, kept.first = first, kept.counts = counts;
    }
    return {c, quick_log(Family::recurrence::factor(c)), kept.logs, first};
  }

  struct recurrence : Family::recurrence {
    template <class V>
    KULLBACK_HD static V log_ratio(double k, const candidate<V>& c) {
      return c.log_factor + c.logs[static_cast<int>(k - c.first)];
    }
  };
};

}  // namespace kullback::family
