#pragma once

#include "kernels/math/beta_tails.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/significance/cumulants.hpp"
#include "kernels/significance/noise.hpp"
#include "kernels/significance/tables.hpp"

// The test of one pair: G on the raw counts, given the pooled ones, so that one p-value serves
// every measure.

namespace kullback::counts_test {

struct test_rules {
  measure_choice measure;
  measure::finisher finish;
  double pseudocount;
  bool model, rooted;
  std::uint64_t seed;

  template <class Job>
  static test_rules of(const Job& job) {
    return {
        job.measure, measure::finisher::of(job), job.p_format.pseudocount, job.model, job.rooted,
        job.seed};
  }
};

struct test_result {
  double noise_floor = 0, lower = 0, p_value = 1;
  int bad_side = -1;  ///< 0 or 1 if p or q would fail `check_counts`.
};

/// The total of a row, or 0 if it would fail `check_counts`.
template <class Team>
KULLBACK_HD double checked_total(const Team& team, vector_view<const double> row, bool is_model) {
  using namespace math;
  typename Team::V sum = 0, fractions = 0;
  for (std::int64_t first = 0; first < row.size; first += Team::size) {
    const auto values = team.load(row, first);
    sum += values;
    fractions += values - floor(values);
  }
  const double total = team.sum(sum);
  if (is_model) return total > 1e-290 && total < 1e290 ? total : 0;
  return team.sum(fractions) == 0 && total < 0x1p52 ? total : 0;
}

/// The upper tail of the shifted gamma distribution that has these cumulants.
KULLBACK_HD double gamma_tail(double statistic, cumulants of) {
  using namespace math;
  const double scale = max(of.third, 1e-3 * of.variance * sqrt(of.variance)) / (2 * of.variance);
  const double shape = of.variance / (scale * scale), excess = (statistic - of.mean) / scale;
  if (shape + excess <= 0) return 1;
  return min(exp(gamma_tails(shape, shape + excess, -excess).above), 1.);
}

template <class Team>
KULLBACK_HD double p_value_of(const Team& team, const count_pair& pair, cumulants null,
                              std::uint64_t seed) {
  using namespace math;
  using V = typename Team::V;
  V deviances = 0, occupied = 0, ample = 0, large = 0;
  for (std::int64_t first = 0; first < pair.x.size; first += Team::size) {
    const V count = team.load(pair.x, first), pooled = pair.pooled(count, team.load(pair.y, first));
    deviances += pair.deviance(count, pooled);
    occupied += select(pooled > 0, V(1), V(0));
    ample += select(pair.expected(pooled) >= 5, V(1), V(0));
    large += select(pair.expected(pooled) >= 25, V(1), V(0));
  }
  const double statistic = team.sum(deviances);
  if (!(statistic < infinity)) return 0;  // The model rules out an observation.
  const double bins = team.sum(occupied);
  if (statistic == 0 || bins < 2) return 1;
  // Whether G takes enough values to pass for continuous.
  const bool is_smooth = null.variance >= 16 || team.sum(large) == bins || team.sum(ample) >= 4;
  if (is_smooth) return gamma_tail(statistic, null);
  return p_value_from_tables(team, pair, statistic, seed);
}

/// A sum as a result. Between distant rows Renyi's S = 1 + (A - 1) sum has lost digits, which makes
/// `finish` defer, but an estimate needs few.
template <class Measure>
KULLBACK_HD double finished(const test_rules& rules, [[maybe_unused]] Measure summed, double sum) {
  const double result = rules.finish(sum);
  if constexpr (Measure::defers) {
    const double total = math::max(1 + (summed.order - 1) * sum, 0.);
    if (std::isnan(result)) return rules.finish.unit * summed.from_exponents(0., total);
  }
  return result;
}

template <class Team>
KULLBACK_HD test_result test_pair(const Team& team, vector_view<const double> p,
                                  vector_view<const double> q, const test_rules& rules) {
  using namespace math;
  const double p_total = checked_total(team, p, false);
  const double q_total = checked_total(team, q, rules.model);
  if (p_total == 0 || q_total == 0) return {.bad_side = p_total == 0 ? 0 : 1};
  const count_pair pair = rules.model || p_total <= q_total
                              ? count_pair{p, q, p_total, q_total, rules.model, false}
                              : count_pair{q, p, q_total, p_total, false, true};
  const cumulants null = cumulants_of_statistic(team, pair);
  test_result result{.p_value = p_value_of(team, pair, null, rules.seed)};

  // Under the null hypothesis a measure's sum varies as G does. `spread` is their variance over
  // their mean squared, which is 2 for one degree of freedom.
  const double spread = null.variance > 0 ? min(null.variance / (null.mean * null.mean), 2.) : 0;
  measure::visit_sum(rules.measure, [&](auto summed) {
    const sampling_noise<Team, decltype(summed)> noise(team, pair, summed, rules.pseudocount);
    const double floor = noise.null_mean();
    // The mean of a gamma variable's root falls short of the root of its mean.
    const double shortfall = rules.rooted ? sqrt(polynomial(spread, 1, 1. / 2, 1. / 8)) : 1;
    result.noise_floor = finished(rules, summed, floor / shortfall);
    if (result.p_value > 0.05) return;
    const auto observed = noise.observed();
    const double deviation = sqrt(max(floor * floor * spread, observed.variance));
    result.lower = finished(rules, summed, observed.sum - floor - 1.645 * deviation);
  });
  return result;
}

}  // namespace kullback::counts_test
