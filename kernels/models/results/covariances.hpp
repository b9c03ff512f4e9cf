#pragma once

#include "kernels/models/results/estimates.hpp"

namespace kullback {

/// Completes a record that has its standard errors. Like those, the covariances come from each
/// parameter's slope along each axis of the Hessian.
template <class Descent>
KULLBACK_HD void add_covariances(const fit_job& job, const Descent& found, fit_record& record) {
  constexpr double reach = 1e-4;
  if (job.listed < 2) return;
  const family_traits& searched = job.fit.family;
  const neighbourhood<Descent> around(found, job.fit);
  const auto listed_at = [&](int axis, double distance) {
    family::values theta = around.along(axis, distance);
    if (job.at_limit) {
      const family::values simpler = theta;
      for (int i = 0; i < job.listed; ++i)
        theta.at[i] = simpler[math::max(job.rules.family.limiting[i].source, 0)];
    } else if (job.listed > searched.count) {
      theta.at[searched.count] = formulas::alternative_of(
          searched.code, found.space(found.position.moved(distance, found.local.axes[axis])));
    }
    return theta;
  };
  for (int axis = 0; axis < found.space.free; ++axis) {
    if (found.boundary.open[axis] != opening::none) continue;
    const family::values ahead = listed_at(axis, reach), behind = listed_at(axis, -reach);
    const double scale =
        1 / (2 * reach * math::sqrt(found.local.curvature[axis] * record.sample_size));
    for (int j = 1; j < job.listed; ++j) {
      for (int i = 0; i < j; ++i)
        record.covariances[parameter_pair{i, j}.index()] +=
            ((ahead[i] - behind[i]) * scale) * ((ahead[j] - behind[j]) * scale);
    }
  }
  for (int j = 1; j < job.listed; ++j) {
    for (int i = 0; i < j; ++i) {
      double& own = record.covariances[parameter_pair{i, j}.index()];
      if (std::isnan(record.parameters[i].error + record.parameters[j].error))
        own = job.fit.fixed.has(i) || job.fit.fixed.has(j) ? 0 : fit_record::none;
    }
  }
}

}  // namespace kullback
