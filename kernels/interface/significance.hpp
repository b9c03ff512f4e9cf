#pragma once

#include <cstdint>
#include <stdexcept>

#include "kernels/comparison.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// Tests p[i] against q[i]. The views have the same, positive, shape and have passed `check_rows`;
/// a row that meets many has a row stride of 0. The results lie in one memory.
struct significance_job : comparison_rules {
  matrix_view<const double> p;
  matrix_view<const double> q;
  bool model;
  bool rooted;  ///< As in `measure_info`.
  std::uint64_t seed;
  vector_view<double> noise_floor, lower, p_value;
};

/// A job is complete when its call returns. Back ends check the counts, with bad_counts.hpp.
class significance_kernels {
 public:
  virtual ~significance_kernels() = default;
  virtual void test(const significance_job& job) = 0;
  /// Benjamini and Hochberg's q-values, for views of a device's memory. Returns whether every
  /// p-value was between 0 and 1.
  virtual bool q_values(vector_view<const double> /*p_values*/, vector_view<double> /*out*/) {
    throw std::logic_error("this back end has no memory of its own");
  }
};

}  // namespace kullback
