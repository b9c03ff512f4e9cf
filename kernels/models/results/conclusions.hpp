#pragma once

#include "kernels/models/cells/entropy.hpp"
#include "kernels/models/results/alternative.hpp"
#include "kernels/models/results/covariances.hpp"
#include "kernels/models/results/impossible.hpp"
#include "kernels/models/results/refitted_test.hpp"
#include "kernels/models/search/ridge.hpp"

// The last stage of a fit and of a sweep, which writes a data set's column of the table.

namespace kullback {

KULLBACK_HD law law_of(const fit_job& job, const fit_record& fit) {
  return {job.fit.family, fit.detail.model, job.rules.covered, job.rules.truncated};
}

KULLBACK_HD given_bins bins_of(const fit_job& job, std::int64_t index) {
  return {job.data.kind, job.data[index], job.fit.family.discrete()};
}

template <int most>
KULLBACK_HD g_test test_fit(const fit_job& job, const basic_descent<most>& found,
                            const fit_record& fit) {
  const tally& seen = job.tallies[found.set];
  if (job.rules.takes_density_at(job.data.kind)) return refitted_test<most>(job, found).run();
  if (job.data.kind == data_kind::bins)
    return test_bins(law_of(job, fit), bins_of(job, found.set), seen.total, job.host);
  return test_outcomes(law_of(job, fit), seen, open_outcome({}, job.data.kind, job.data[found.set]),
                       job.host);
}

/// The share of the fitted model that lies beyond the bins, or 0 if it is slight. Bins that were
/// drawn over the range of a sample leave about two observations' worth outside.
KULLBACK_HD double share_outside(const fit_job& job, std::int64_t index, const fit_record& fit) {
  const law model = law_of(job, fit);
  const given_bins bins = bins_of(job, index);
  const double share = model.mass(-math::infinity, bins.edge(0)) +
                       model.mass(bins.edge(bins.size()), math::infinity);
  return share >= (fit.sample_size > 0 ? math::max(8 / fit.sample_size, 0.002) : 0.01) ? share : 0;
}

/// The log-likelihood, the criteria and the test, for a maximum-likelihood fit of so many
/// parameters.
template <class Descent>
KULLBACK_HD void add_inference(const fit_job& job, const Descent& found, int estimated,
                               fit_record& fit) {
  fit.log_likelihood = -fit.sample_size *
                       (fit.divergence / job.fit.units_per_nat + job.cells.sets[found.set].entropy);
  fit.aic = 2 * estimated - 2 * fit.log_likelihood;
  fit.bic = estimated * math::log(fit.sample_size) - 2 * fit.log_likelihood;
  if (fit.status == fit_status::not_converged || is_paired(job.data.kind) || !job.fit.takes_g_test)
    return;
  const g_test test = test_fit(job, found, fit);
  fit.g_statistic = test.statistic;
  fit.degrees_of_freedom = math::max(test.cells - 1 - estimated, 0.);
  if (fit.degrees_of_freedom >= 1)
    fit.p_value = chi_squared_tail(fit.g_statistic, fit.degrees_of_freedom);
}

KULLBACK_HD measure::cell_units units_of(const fit_job& job) {
  return {job.fit.units_per_nat, job.fit.rooted};
}

template <class Descent>
KULLBACK_HD double divergence_at(const fit_job& job, const Descent& found) {
  return units_of(job)(job.cells.sets[found.set].has_floor() ? math::max(found.value, 0.)
                                                             : found.value);
}

/// Whether the family's limit, at that end of a descent, is as good as the fit in the table.
KULLBACK_HD limit_reason reason_for_limit(const fit_job& job, std::int64_t index,
                                          const descent* found) {
  if (found == nullptr || found->value == math::infinity) return limit_reason::none;
  fit_record own;
  own.fields(job.rules.family, job.listed, from_column{job.table, index});
  if (own.status == fit_status::failed)
    return job.rules.family.has_components ? limit_reason::collapsed : limit_reason::none;
  const measure::cell_units units = units_of(job);
  return units.undone(own.divergence) < units.undone(divergence_at(job, *found)) - 1e-11
             ? limit_reason::none
         : job.at_other_limit ? limit_reason::other_no_better
                              : limit_reason::no_better;
}

/// Completes a record that holds the data set's fault, from the best descent if any counts.
template <class Descent>
KULLBACK_HD void record_fit(const fit_job& job, std::int64_t index, const Descent* found,
                            fit_record& record) {
  const family_traits& asked = job.rules.family;
  const bool searched = !record.detail.why;
  if (searched && found == nullptr) {
    record.detail.why = {finding::collapsed};
  } else if (searched && found->value == math::infinity) {
    record.detail.model = found->space(found->position);
    record.detail.why = why_infinite(job, index, asked, record.detail.model);
    for (int i = 0; i < asked.count; ++i) {
      if (asked.parameters[i].role == family::role::location)
        record.detail.model.at[i] += job.facts[index].centre;
    }
  } else if (searched) {
    const tally& seen = job.tallies[index];
    const bool inferable = job.rules.likelihood() && seen.whole_counts;
    if (seen.whole_counts) record.sample_size = seen.total;
    record.divergence = divergence_at(job, *found);
    read_estimates(job, *found, inferable ? seen.total : math::not_a_number, record);
    if (is_binned(job.data.kind)) record.outside = share_outside(job, index, record);
    if (job.cells.sets[index].estimated && seen.unit > 0)
      record.noise = job.fit.units_per_nat * entropy_noise(seen);
    // A limit is charged for the parameters of the family that was asked for.
    if (inferable)
      add_inference(job, *found, job.fit.estimated + asked.count - job.fit.family.count, record);
    if (job.at_limit) restate_as_limit(asked, record);
    list_alternative(job, *found, inferable ? seen.total : math::not_a_number, record);
    if (inferable) add_covariances(job, *found, record);
  }
}

KULLBACK_SHARED census run_stage(const conclude_fit& job, std::int64_t index, std::int64_t) {
  const descent* found = descent_slots(job, index).best();
  fit_record record{.detail = {job.data.kind, job.facts[index].fault}};
  if (job.at_limit) {
    record.limit = reason_for_limit(job, index, found);
    if (record.limit == limit_reason::none) return {};
  }
  const bool searched = !record.detail.why;
  record_fit(job, index, found, record);
  record.fields(job.rules.family, job.listed, to_column{job.table, index});

  if (job.at_limit || !job.fit.tries_limit()) return {};
  job.doubtful[index] =
      searched && (record.status != fit_status::converged ||
                   !job.fit.has_one_minimum(job.cells.sets[index].has_plain_likelihood()));
  return {.doubtful = job.doubtful[index]};
}

/// The candidate that a sweep's record is about: the best, or failing that the last.
KULLBACK_HD std::int64_t candidate_to_record(const swept_job& job, std::int64_t index) {
  const bool found = !job.facts[index].fault && job.best[index].divergence < math::infinity;
  return found ? job.best[index].index : job.grid.candidates - 1;
}

KULLBACK_HD void record_sweep(const swept_job& job, std::int64_t index, const family::values& theta,
                              bool ridge_leaves) {
  const family_traits& family = job.rules.family;
  const best_candidate best = job.best[index];
  sweep_record record{.detail = {job.data.kind, job.facts[index].fault}};
  const bool found = !record.detail.why && best.divergence < math::infinity;
  record.detail.model = theta;
  if (found) {
    record.best_index = best.index;
    record.divergence = best.divergence;
    if (job.tallies[index].whole_counts) record.sample_size = job.tallies[index].total;
  } else if (!record.detail.why) {
    record.detail.why = why_infinite(job, index, family, theta);
  }
  for (int i = 0; i < family.count; ++i) record.best[i] = found ? theta[i] : math::not_a_number;
  record.on_edge = found && (on_edge(job, theta) || ridge_leaves);
  record.fields(family, to_column{job.table, index});
}

KULLBACK_SHARED census run_stage(const conclude_sweep& job, std::int64_t index, std::int64_t) {
  const family::values theta =
      job.grid(candidate_to_record(job, index), job.rules.family.count, job.alternative);
  record_sweep(job, index, theta, left_the_grid(job, index));
  return {};
}

}  // namespace kullback
