#pragma once

#include "kernels/models/results/records.hpp"
#include "kernels/models/search/slots.hpp"

// Reads a descent's end as a fit: status, parameters, boundary, standard errors and intervals.

namespace kullback {

/// The parameters about a descent's end, under the names and in the order that the result has.
template <class Descent>
class neighbourhood {
 public:
  KULLBACK_HD neighbourhood(const Descent& found, const fit_rules& fit)
      : found_(found), fit_(fit) {}

  KULLBACK_HD_OUTLINED family::values along(int axis, double distance) const {
    family::values theta = found_.space(found_.position.moved(distance, found_.local.axes[axis]));
    if (!fit_.report_alternative) theta = formulas::to_usual(fit_.family.code, theta);
    if (!fit_.family.has_components || !fit_.constrained.empty()) return theta;
    return formulas::of_search(fit_.family.code,
                               [&]<class Search>(Search) { return Search::ordered(theta); });
  }

  /// The domain of a parameter of the result, less what the search kept it from.
  KULLBACK_HD family::domain searched(int i) const {
    family::domain ends = fit_.family.at(i, fit_.report_alternative).domain;
    if (fit_.family.parameters[i].role == family::role::width)
      ends.lower = found_.space.links[i].lower;
    return ends;
  }

  /// Which parameters run to an end of their domains along the open axes.
  KULLBACK_HD drifts drifting(const family::values& theta) const {
    // Two units back along the axis, such a parameter is this far off on its unbounded scale.
    constexpr double least_change = 0.3;
    drifts ways;
    for (int axis = 0; axis < found_.space.free; ++axis) {
      const opening open = found_.boundary.open[axis];
      if (open == opening::none) continue;
      // A long probe can leave a curved ridge, but the way that the search came is then plain.
      constexpr double long_way = 6;
      double travelled = 0;
      for (int i = 0; i < found_.space.free; ++i)
        travelled += found_.position[i] * found_.local.axes[axis][i];
      const bool backward =
          math::abs(travelled) > long_way ? travelled < 0 : open == opening::backward;
      const family::values before = along(axis, backward ? 2 : -2);
      for (int i = 0; i < fit_.family.count; ++i) {
        if (fit_.fixed.has(i)) continue;
        const family::domain ends = searched(i);
        const link& map = found_.space.links[i];
        double change = ends.unbounded(theta[i]) - ends.unbounded(before[i]);
        if (!ends.has_lower() && !ends.has_upper())
          change /= math::max(math::abs(theta[i] - map.centre), map.spread);
        // Beside an end that is not 0, a parameter has too few digits left to show a change.
        if (ends.has_upper() && ends.upper - theta[i] < 1e-14 * math::abs(ends.upper)) {
          ways.set(i, drift::to_upper);
        } else if (ends.has_lower() && theta[i] - ends.lower < 1e-9 * math::abs(ends.lower)) {
          ways.set(i, drift::to_lower);
        } else if (math::abs(change) > least_change &&
                   (open != opening::both || ways[i] == drift::none)) {
          ways.set(i, open == opening::both ? drift::undetermined
                      : change > 0          ? drift::to_upper
                                            : drift::to_lower);
        }
      }
    }
    return ways;
  }

  /// From the inverse of the Hessian, carried to each parameter by its slope along each axis.
  KULLBACK_HD family::values standard_errors(double sample_size) const {
    constexpr double reach = 1e-4;
    family::values errors{};
    for (int axis = 0; axis < found_.space.free; ++axis) {
      if (found_.boundary.open[axis] != opening::none) continue;
      const family::values ahead = along(axis, reach), behind = along(axis, -reach);
      const double scale = 1 / (2 * reach * math::sqrt(found_.local.curvature[axis] * sample_size));
      for (int i = 0; i < fit_.family.count; ++i)
        errors.at[i] = std::hypot(errors[i], (ahead[i] - behind[i]) * scale);
    }
    return errors;
  }

 private:
  const Descent& found_;
  const fit_rules& fit_;
};

/// The bin, or failing that the two neighbours, that hold all of a continuous model's mass.
template <class Descent>
KULLBACK_HD diagnosis sole_bins(const fit_job& job, const Descent& found, bool allow_two) {
  const cell_set& set = job.cells.sets[found.set];
  const double centre = job.facts[found.set].centre;
  const family::values theta = found.space(found.position);
  const auto log_mass = [&](double lower, double upper) {
    return formulas::log_mass(job.fit.family, theta, set.moments.origin, lower, upper);
  };
  const auto [first, end] = job.rules.covered;
  const double log_total = set.truncated || job.fit.family.defined != nullptr
                               ? log_mass(first - centre, end - centre)
                               : 0;
  const interval* cells = job.cells.intervals_of(set);
  for (int more = 0; more <= (allow_two ? 1 : 0); ++more) {
    for (std::int64_t i = 0; i + more < set.intervals; ++i) {
      if (more > 0 && cells[i].upper.x != cells[i + 1].lower.x) continue;
      const double lower = cells[i].lower.x, upper = cells[i + more].upper.x;
      if (log_mass(lower, upper) - log_total > -1e-4)
        return {finding::within_bins, 0, lower + centre, upper + centre};
    }
  }
  return {};
}

/// `sample_size` is NaN where errors have no meaning.
template <class Descent>
KULLBACK_HD void read_estimates(const fit_job& job, const Descent& found, double sample_size,
                                fit_record& record) {
  const fit_rules& fit = job.fit;
  const family_traits& family = fit.family;
  const cell_set& set = job.cells.sets[found.set];
  const neighbourhood<Descent> around(found, fit);
  const bool converged = found.state == Descent::phase::converged;
  const bool closed_form =
      fit.has_one_minimum(set.only_likelihood) && family.optimum == family::optimum_kind::at_start;
  family::values theta = closed_form ? formulas::start(family.code, {set.moments, {}, fit.given()})
                                     : around.along(0, 0);
  drifts ways = closed_form ? drifts{} : around.drifting(theta);
  for (int i = 0; closed_form && i < family.count; ++i) {
    const family::domain& domain = family.parameters[i].domain;
    if (!fit.fixed.has(i) && theta[i] == domain.lower) ways.set(i, drift::to_lower);
    if (!fit.fixed.has(i) && theta[i] == domain.upper) ways.set(i, drift::to_upper);
  }
  // Any model that is narrow enough scores the same there, so no parameter has a limit to name.
  if ((!converged || ways.bits != 0) && !family.discrete() && !set.paired)
    record.detail.why = sole_bins(job, found, !converged);
  const bool held = bool(record.detail.why);
  record.drifting = ways = held ? drifts{} : ways;
  record.status = held                         ? fit_status::boundary
                  : !converged && !closed_form ? fit_status::not_converged
                  : ways.bits != 0             ? fit_status::boundary
                                               : fit_status::converged;

  if (!converged || held) sample_size = math::not_a_number;
  family::values errors = around.standard_errors(sample_size);
  if (family.kinked >= 0 && set.only_likelihood) {
    errors.at[family.kinked] =
        formulas::of_search(family.code,
                            [&]<class Search>(Search) { return Search::error_at_kink(theta); }) /
        math::sqrt(sample_size);
  }
  record.detail.model.alternative = fit.report_alternative;
  for (int i = 0; i < family.count; ++i) {
    const auto& [domain, role] = family.at(i, fit.report_alternative);
    const double value = record.detail.model.at[i] =
        fit.fixed.has(i)
            ? fit.fixed_at[i]
            : theta[i] + (role == family::role::location ? job.facts[found.set].centre : 0);
    estimate& own = record.parameters[i];
    own.value = ways[i] == drift::to_upper   ? domain.upper
                : ways[i] == drift::to_lower ? around.searched(i).lower
                                             : value;
    if (fit.fixed.has(i) || ways[i] != drift::none ||
        !(errors[i] > 0 && errors[i] < math::infinity))
      continue;
    // The interval is symmetric where the domain has no ends, so it stays within the domain.
    const double middle = domain.unbounded(value),
                 half = fit.quantile * errors[i] * domain.stretch(value);
    own = {value, errors[i], domain.bounded(middle - half), domain.bounded(middle + half)};
  }
}

/// Restates a fit of the simpler family that `family` tends to as a boundary of that family.
KULLBACK_HD void restate_as_limit(const family_traits& family, fit_record& record) {
  const fit_record simpler = record;
  for (int i = 0; i < family.limiting_count; ++i) {
    const auto [source, value] = family.limiting[i];
    // Parameters that become one have no errors of their own.
    int sharing = 0;
    for (int k = 0; k < family.limiting_count; ++k)
      sharing += family.limiting[k].source == source ? 1 : 0;
    record.parameters[i] = source >= 0 && sharing == 1 ? simpler.parameters[source] : estimate{};
    record.parameters[i].value = source >= 0 ? simpler.parameters[source].value : value;
  }
  if (record.status != fit_status::not_converged) record.status = fit_status::boundary;
}

}  // namespace kullback
