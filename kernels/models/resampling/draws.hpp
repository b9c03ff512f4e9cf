#pragma once

#include "kernels/math/random.hpp"
#include "kernels/math/urn.hpp"
#include "kernels/models/resampling/jobs.hpp"

// Draws the data sets of a bootstrap.

namespace kullback {

KULLBACK_HD_OUTLINED inline double binomial_quantile(double trials, double chance, double share) {
  if (trials == 0) return 0;
  const double count = math::urn<double>(chance, 1, trials, true).draw(share);
  return math::min(math::max(count, 0.), trials);
}

KULLBACK_HD range censored_at(double x, double limit, censoring side) {
  if (side == censoring::right) return x < limit ? range{x, x} : range{limit, math::infinity};
  return x > limit ? range{x, x} : range{-math::infinity, limit};
}

KULLBACK_SHARED census run_stage(const draw_sets& job, std::int64_t set, std::int64_t part) {
  // Stream 0 is that of `sample`, from which the data itself may have come.
  const math::random_numbers outcomes{job.seed, 1}, losses{job.seed, 2};
  const auto number = static_cast<std::uint32_t>(job.first + set);
  double* drawn = job.drawn + set * job.size;
  if (job.scheme == draw_scheme::counts) {
    double left = job.total;
    outcomes.for_each_fine(number, 0, job.size, [&](std::int64_t i, double share) {
      left -= drawn[i] = binomial_quantile(left, job.chances[i], share);
    });
    return {};
  }

  const std::int64_t first = part * draw_sets::run,
                     end = math::min(first + draw_sets::run, job.size);
  outcomes.for_each_fine(number, first, end, [&](std::int64_t i, double share) {
    drawn[i] = job.rounding.nearest(job.model(share));
  });
  if (job.scheme == draw_scheme::observations) return {};
  losses.for_each_fine(number, first, end, [&](std::int64_t i, double share) {
    if (job.scheme == draw_scheme::exposed) {
      drawn[i] = binomial_quantile(drawn[i], job.chances[i], share);
      return;
    }
    const std::int64_t which = math::partition_point(
        job.limit_count - 1, [&](std::int64_t at) { return job.chances[at] <= share; });
    const range seen = censored_at(drawn[i], job.limits[which], job.side);
    drawn[i] = seen.lower;
    job.upper[set * job.size + i] = seen.upper;
  });
  return {};
}

}  // namespace kullback
