#pragma once

#include "kernels/interface/models.hpp"

namespace kullback {

/// How a sweep's candidates share their sums over the cells. With a family's `likelihood` they need
/// one sum for each value of the first parameter, or fewer; where that sum is a smooth function of
/// the parameter, a few dozen give all the others.
class sum_sharing {
 public:
  /// The most bytes that it takes in a back end for so many data sets.
  static double bytes_for(const grid_view& grid, std::int64_t sets);

  /// `first` is the extent of the first parameter's axis, and `points` how many a data set has.
  sum_sharing(const family_traits& family, bool only_likelihood, const grid_view& grid, range first,
              std::int64_t points);

  /// How many sums over a data set's cells the sweep is likely to take.
  std::int64_t expected_sums() const { return nodes_ > 0 ? nodes_ : distinct_; }
  bool shares() const { return tabled_ || nodes_ > 0; }
  void sweep(model_kernels& kernels, const sweep_job& job) const;

 private:
  bool worth_interpolating(std::int64_t nodes) const;
  shared_sums interpolate(model_kernels& kernels, const sweep_job& job) const;

  std::int64_t points_;
  std::int64_t distinct_;   ///< Sums that differ, for each data set.
  std::int64_t nodes_ = 0;  ///< Where to start interpolating, or 0.
  bool tabled_ = false;
  shared_sums series_;
};

}  // namespace kullback
