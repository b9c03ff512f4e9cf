#pragma once

#include "host/engine/models/family_table.hpp"
#include "kernels/interface/models.hpp"

namespace kullback {

/// How a sweep's candidates share their sums over the cells. On plain data many families need one
/// sum for each value of the first parameter, or none; where that sum is a smooth function of the
/// parameter, a few dozen give all the others.
class sum_sharing {
 public:
  /// `first` is the extent of the first parameter's axis.
  sum_sharing(const family_entry& family, const sweep_job& job, range first);

  /// How many sums over a data set's cells the sweep is likely to take.
  std::int64_t expected_sums() const { return nodes_ > 0 ? nodes_ : distinct_; }
  void sweep(model_kernels& kernels) const;

 private:
  bool worth_interpolating(std::int64_t nodes) const;
  shared_sums interpolate(model_kernels& kernels, const sweep_job& job,
                          std::vector<double>& coefficients) const;

  const sweep_job& job_;
  bool plain_ = true;
  std::int64_t distinct_;   ///< Sums that differ, for each data set.
  std::int64_t nodes_ = 0;  ///< Where to start interpolating, or 0.
  shared_sums series_;
};

}  // namespace kullback
