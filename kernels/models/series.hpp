#pragma once

#include "kernels/models/jobs.hpp"

// The Chebyshev series that `shared_sums` evaluates, from each data set's sums at its nodes.

namespace kullback {

KULLBACK_SHARED census run_stage(const take_logarithms& job, std::int64_t set, std::int64_t node) {
  double& sum = job.sums[set * job.nodes + node];
  sum = math::log(sum);
  return {};
}

KULLBACK_SHARED census run_stage(const expand_series& job, std::int64_t set, std::int64_t k) {
  const double* sums = job.sums + set * job.nodes;
  double total = 0;
  for (std::int64_t j = 0, angle = k; j < job.nodes; ++j) {
    total += sums[j] * job.cosines[angle];
    angle += angle + 2 * k < 4 * job.nodes ? 2 * k : 2 * k - 4 * job.nodes;
  }
  job.coefficients[set * job.nodes + k] = total * (k == 0 ? 1 : 2) / double(job.nodes);
  return {};
}

/// The sums are analytic, so their coefficients fall geometrically and the last few measure the
/// error; they show the sums' own rounding too. A fiftieth of the sweep's bound is allowed.
KULLBACK_SHARED census run_stage(const check_series& job, std::int64_t set, std::int64_t) {
  if (job.sets[set].cells() == 0) return {};
  const std::int64_t first = set * job.nodes, end = first + job.nodes;
  double least = math::infinity, largest = 0;
  for (std::int64_t i = first; i < end; ++i) {
    least = math::min(least, job.sums[i]);
    largest = math::max(largest, math::abs(job.sums[i]));
  }
  double error = 1e-15 * largest;
  for (std::int64_t i = end - 4; i < end; ++i) error += math::abs(job.coefficients[i]);
  return {.inaccurate = !(error < 2e-13 + 2e-12 * math::max(least, 0.))};
}

}  // namespace kullback
