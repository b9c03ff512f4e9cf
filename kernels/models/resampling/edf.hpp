#pragma once

#include "kernels/models/cells/binning.hpp"
#include "kernels/models/resampling/edf_distance.hpp"
#include "kernels/models/resampling/jobs.hpp"
#include "kernels/models/results/records.hpp"

// The distribution function of each kind of data. A count, or an observation in a bin, is spread
// evenly over its cell's share of the model.

namespace kullback {

/// E rises from `before` to `after` at an outcome.
KULLBACK_HD void add_outcome(edf_walk& walk, bool discrete, double x, double before, double after) {
  walk.corner(x, before, discrete ? before : after);
  if (discrete) walk.corner(x + 1, after, after);
}

KULLBACK_HD double edf_of_sample(const measure_edf& job, std::int64_t set, const law& model) {
  const tally& seen = job.tallies[set];
  const double open_from = open_outcome({}, job.data.kind, job.data[set]);
  edf_walk walk(model, job.statistic);
  double below = 0;
  for (std::int64_t i = 0; i < seen.size; ++i) {
    job.host.checkpoint(64 * i + 63);
    const double before = below / seen.total, after = (below += seen.counts[i]) / seen.total;
    if (seen.values[i] == open_from) {
      walk.corner(open_from, before, before);
    } else {
      add_outcome(walk, model.discrete(), seen.values[i], before, after);
    }
  }
  return walk.finish(seen.total);
}

KULLBACK_HD double edf_of_bins(const measure_edf& job, std::int64_t set, const law& model) {
  const given_bins bins{job.data.kind, job.data[set], model.discrete()};
  const double total = job.tallies[set].total;
  edf_walk walk(model, job.statistic);
  double below = 0;
  for (std::int64_t i = 0; i <= bins.size(); ++i) {
    job.host.checkpoint(64 * i + 63);
    walk.corner(bins.edge(i), below / total, below / total);
    if (i < bins.size()) below += bins.count(i);
  }
  return walk.finish(total);
}

/// Calls visit(value, count, is it exact, the count before it) for the exact values and the limits
/// of data that is censored on one side, in rising order. A tied limit lies beyond a measurement,
/// but a count that is censored there may be that very one.
template <class Visit>
KULLBACK_HD void for_each_in_order(const tally& seen, censoring side, bool discrete, Visit visit) {
  const double* limits = side == censoring::right ? seen.values : seen.partners;
  const bool exact_first = (side == censoring::right) != discrete;
  const auto next = [&](std::int64_t i, bool exact) {
    while (i < seen.size && (seen.values[i] == seen.partners[i]) != exact) ++i;
    return i;
  };
  double before = 0;
  for (std::int64_t value = next(0, true), limit = next(0, false);
       value < seen.size || limit < seen.size;) {
    const bool exact = limit == seen.size ||
                       (value < seen.size && (exact_first ? seen.values[value] <= limits[limit]
                                                          : seen.values[value] < limits[limit]));
    std::int64_t& taken = exact ? value : limit;
    visit(limits[taken], seen.counts[taken], exact, before);
    before += seen.counts[taken];
    taken = next(taken + 1, exact);
  }
}

/// E is Kaplan and Meier's estimate, which says nothing beyond a limit that is outermost.
KULLBACK_HD double edf_of_censored(const measure_edf& job, std::int64_t set, const law& model) {
  const tally& seen = job.tallies[set];
  const bool discrete = model.discrete(), right = job.side == censoring::right;
  double share = right ? 0 : 1;
  bool starts_exact = true, ends_exact = true;
  for_each_in_order(seen, job.side, discrete, [&](double, double count, bool exact, double before) {
    if (before == 0) starts_exact = exact;
    ends_exact = exact;
    if (!right && exact && before > 0) share *= before / (before + count);
  });
  edf_walk walk(model, job.statistic, right || starts_exact);
  for_each_in_order(seen, job.side, discrete,
                    [&](double x, double count, bool exact, double before) {
                      if (!exact)
                        return walk.corner(x + (discrete && !right ? 1 : 0), share, share);
                      const double earlier = before == 0 ? 0 : share;
                      if (right) share += (1 - share) * count / (seen.total - before);
                      if (!right && before > 0) share *= (before + count) / before;
                      add_outcome(walk, discrete, x, earlier, share);
                    });
  return walk.finish(seen.total, !right || ends_exact);
}

/// Each count has a model of its own, so their spreads are added up on a grid of u.
KULLBACK_HD double edf_of_exposed(const measure_edf& job, std::int64_t set,
                                  const family::values& theta) {
  constexpr int cells = 100;
  const tally& seen = job.tallies[set];
  double counts[cells] = {};
  for (std::int64_t i = 0; i < seen.size; ++i) {
    job.host.checkpoint(64 * i + 63);
    const law model(job.fitted, formulas::exposed_to(job.fitted, theta, seen.partners[i]),
                    job.rules.covered, job.rules.truncated);
    const double lower = cells * model.mass(-math::infinity, seen.values[i]);
    const double upper = math::min(lower + cells * math::exp(model.log_pdf(seen.values[i])),
                                   static_cast<double>(cells));
    int cell = lower < cells ? static_cast<int>(lower) : cells - 1;
    double left = seen.counts[i];
    for (; cell + 1 < upper; ++cell) {
      const double part =
          seen.counts[i] * (cell + 1 - math::max<double>(lower, cell)) / (upper - lower);
      counts[cell] += part;
      left -= part;
    }
    counts[cell] += left;
  }
  edf_distance distance(job.statistic);
  model_share reached = model_share::at(0);
  double below = 0;
  for (int cell = 0; cell < cells; ++cell) {
    const model_share next = model_share::at((cell + 1.) / cells);
    const double before = below / seen.total;
    below += counts[cell];
    distance.add(reached, next, before, below / seen.total);
    reached = next;
  }
  return distance.value(seen.total);
}

KULLBACK_SHARED census run_stage(const measure_edf& job, std::int64_t set, std::int64_t) {
  fit_record record;
  record.fields(job.rules.family, job.listed, from_column{job.table, set});
  if (record.status == fit_status::failed) job.results[set] = math::not_a_number;
  const int limit = record.limit == limit_reason::none              ? -1
                    : record.limit == limit_reason::other_no_better ? 1
                                                                    : 0;
  if (record.status == fit_status::failed || limit != job.limit) return {};

  family::values& theta = record.detail.model;
  theta.alternative = job.alternative;
  if (job.data.kind == data_kind::exposed) {
    job.results[set] = edf_of_exposed(job, set, theta);
    return {};
  }
  const law model(job.fitted, theta, job.rules.covered, job.rules.truncated);
  job.results[set] = job.data.kind == data_kind::bins       ? edf_of_bins(job, set, model)
                     : job.data.kind == data_kind::censored ? edf_of_censored(job, set, model)
                                                            : edf_of_sample(job, set, model);
  return {};
}

}  // namespace kullback
