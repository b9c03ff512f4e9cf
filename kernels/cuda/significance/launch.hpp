#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/interface/significance.hpp"

namespace kullback::cuda {

/// Enqueues the tests of a job in device memory. lowest_bad[0] and [1] fall to the lowest row of p
/// and of q that fails `check_counts`, counted from `first_row`.
void launch_tests(const device& gpu, const significance_job& job, std::int64_t first_row,
                  unsigned long long* lowest_bad);

/// Enqueues the q-values of p-values in device memory. `lowest_bad` falls to any that is not one.
void launch_q_values(const device& gpu, vector_view<const double> p_values, vector_view<double> out,
                     buffer& scratch, unsigned long long* lowest_bad);

}  // namespace kullback::cuda
