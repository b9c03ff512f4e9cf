#pragma once

#include "kernels/comparison.hpp"
#include "kullback/view.hpp"

namespace kullback::cpu {

/// Each bin's contribution, for pairs of rows in host memory. A side of one row meets every other.
struct terms_job : comparison_rules {
  matrix_view<const double> p;
  matrix_view<const double> q;
  matrix_view<double> out;
};

/// Checks the values, and runs on the chosen instruction set.
void write_terms(const terms_job& job);

}  // namespace kullback::cpu
