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

  /// For so many counts from `first`, whose logarithms go to `logs`.
  template <class V>
  KULLBACK_HD static candidate<V> sharing(const candidate_of<Family, V>& c, double first,
                                          int counts, double (&logs)[most_counts]) {
    const V shift = Family::recurrence::shift(c);
    V k = V::iota() + first;
    for (int i = 0; i < counts; i += V::lanes, k += V::lanes) quick_log(k + shift).store(logs + i);
    return {c, quick_log(Family::recurrence::factor(c)), logs, first};
  }

  struct recurrence : Family::recurrence {
    template <class V>
    KULLBACK_HD static V log_ratio(double k, const candidate<V>& c) {
      return c.log_factor + c.logs[static_cast<int>(k - c.first)];
    }
  };
};

}  // namespace kullback::family
