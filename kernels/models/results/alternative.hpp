#pragma once

#include "kernels/models/formulas.hpp"
#include "kernels/models/jobs.hpp"
#include "kernels/models/results/records.hpp"
#include "kernels/models/search/boundary_probe.hpp"

// A family's alternative parameter, which a fit lists after the others.

namespace kullback {

/// By its slope along each axis of the Hessian. `sample_size` is NaN where errors have no meaning.
template <class Descent>
KULLBACK_HD estimate estimate_alternative(const fit_rules& fit, const Descent& found,
                                          double sample_size) {
  constexpr double reach = 1e-4, least_drift = 0.3, none = fit_record::none;
  const family::domain& domain = fit.family.alternative.domain;
  const auto at = [&](const typename Descent::direction& position) {
    return formulas::alternative_of(fit.family.code, found.space(position));
  };
  const double value = at(found.position);
  double variance = 0;
  for (int axis = 0; axis < found.space.free; ++axis) {
    const auto along = [&](double distance) {
      return at(found.position.moved(distance, found.local.axes[axis]));
    };
    if (found.boundary.open[axis] == opening::none) {
      const double slope = (along(reach) - along(-reach)) / (2 * reach);
      variance += slope * slope / (found.local.curvature[axis] * sample_size);
    } else if (!(math::abs(domain.unbounded(along(1)) - domain.unbounded(along(-1))) <
                 least_drift)) {
      return {value < at({}) ? domain.lower : domain.upper, none, none, none};
    }
  }
  if (!(variance > 0 && variance < math::infinity)) return {value, none, none, none};
  const double error = math::sqrt(variance), middle = domain.unbounded(value),
               half = fit.quantile * error * domain.stretch(value);
  return {value, error, domain.bounded(middle - half), domain.bounded(middle + half)};
}

/// With exposure the usual parameter differs from one observation to the next, and is left out.
template <class Descent>
KULLBACK_HD void list_alternative(const fit_job& job, const Descent& found, double sample_size,
                                  fit_record& record) {
  const family_traits& family = job.rules.family;
  if (family.alternative_position < 0 || job.listed == family.count) return;
  estimate &usual = record.parameters[family.alternative_position],
           &other = record.parameters[family.count];
  if (job.at_limit) {
    if (job.data.kind == data_kind::exposed) usual = {};
  } else if (job.fit.report_alternative) {
    other = usual;
    usual = {};
  } else {
    const bool has_errors = found.state == Descent::phase::converged;
    other = estimate_alternative(job.fit, found, has_errors ? sample_size : fit_record::none);
  }
}

}  // namespace kullback
