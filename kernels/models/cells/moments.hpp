#pragma once

#include "kernels/math/compensated.hpp"
#include "kernels/math/saddle_point.hpp"
#include "kernels/models/jobs.hpp"

// The moments of points in rising order. Short runs are summed in double and their totals with
// compensation: as quick as the one, as accurate as the other.

namespace kullback {

/// The origin at x, or at 1 if x has no logarithm.
KULLBACK_SHARED family::origin origin_at(double x) {
  if (!(x > 0 && x < math::infinity)) return {};
  const math::compensated log_x = math::exact_log(x);
  return {x, log_x.rounded, log_x.residual};
}

/// A power of two by which distances are divided, so that their squares cannot overflow.
KULLBACK_HD double unit_of_range(double least, double greatest) {
  return std::ldexp(1., int(math::min(math::max(std::logb(greatest - least), -1000.), 1000.)));
}

/// An outcome and its logarithm, which a CPU works on at once.
#ifdef __CUDACC__
struct with_logarithm {
  double at[2];

  KULLBACK_HD double operator[](int i) const { return at[i]; }
  KULLBACK_HD with_logarithm operator+(with_logarithm b) const {
    return {at[0] + b[0], at[1] + b[1]};
  }
  KULLBACK_HD with_logarithm operator-(with_logarithm b) const {
    return {at[0] - b[0], at[1] - b[1]};
  }
  KULLBACK_HD with_logarithm operator*(with_logarithm b) const {
    return {at[0] * b[0], at[1] * b[1]};
  }
};
#else
using with_logarithm = double __attribute__((vector_size(16)));
#endif

/// The sums of point_at(i) for i from `first` up to `end`.
template <class PointAt>
KULLBACK_HD run_sums sums_of(PointAt point_at, std::int64_t first, std::int64_t end, double unit) {
  using both = with_logarithm;
  struct pair_of_sums {
    both first{}, second{};
  };
  // Two chains of sums halve both the wait and the rounding.
  const auto add_up = [&](auto terms_of) {
    pair_of_sums even, odd;
    const auto add = [&](pair_of_sums& sums, const point& seen) {
      const pair_of_sums terms =
          terms_of(both{seen.weight, seen.weight}, both{seen.at.x, seen.at.log_x});
      sums = {sums.first + terms.first, sums.second + terms.second};
    };
    for (std::int64_t i = first + 1; i < end; i += 2) {
      add(even, point_at(i - 1));
      add(odd, point_at(i));
    }
    if ((end - first) % 2 == 1) add(even, point_at(end - 1));
    return pair_of_sums{even.first + odd.first, even.second + odd.second};
  };

  const pair_of_sums raw = add_up([](both weight, both at) {
    return pair_of_sums{weight, weight * at};
  });
  const double weight = raw.first[0];
  const both scale{1 / unit, 1};
  const both centre = weight > 0 ? both{raw.second[0] / weight, raw.second[1] / weight}
                                 : both{point_at(first).at.x, point_at(first).at.log_x};
  const pair_of_sums about = add_up([&](both share, both at) {
    const both distance = (at - centre) * scale, part = share * distance;
    return pair_of_sums{part, part * distance};
  });
  return {weight,
          0,
          {centre[0], about.first[0], about.second[0]},
          {centre[1], about.first[1], about.second[1]}};
}

struct spread {
  double mean, residual, deviation;
};

/// Of the outcomes or of their logarithms.
KULLBACK_SHARED spread spread_of(const run_sums* runs, std::int64_t count,
                                 spread_sums run_sums::*which, double total, double unit) {
  math::compensated sum, drift, square;
  for (std::int64_t run = 0; run < count; ++run)
    sum += runs[run].weight * (runs[run].*which).centre;
  const double rough = sum.value() / total;
  // A second pass about the rough mean recovers its last digits.
  for (std::int64_t run = 0; run < count; ++run) {
    const spread_sums& own = runs[run].*which;
    const double distance = (own.centre - rough) / unit, weight = runs[run].weight;
    drift += own.drift + weight * distance;
    square += own.square + distance * (2 * own.drift + weight * distance);
  }
  const double residual = drift.value() / total, mean = rough + residual * unit;
  const double variance = square.value() / total - residual * residual;
  return {mean, rough - mean + residual * unit, unit * math::sqrt(math::max(variance, 0.))};
}

/// Gives moments that have their ends and share all that does not depend on the points' order, from
/// the sums of `count` runs. `weighted_at(i)` is the outcome and weight of each of `size` points.
template <class WeightedAt>
KULLBACK_HD void add_spread(family::moments& result, const run_sums* runs, std::int64_t count,
                            bool has_logarithms, std::int64_t size, WeightedAt weighted_at,
                            const host_services& host) {
  const bool constant = result.least == result.greatest;
  const spread outcomes = constant ? spread{result.least, 0, 0}
                                   : spread_of(runs, count, &run_sums::outcomes, result.share,
                                               unit_of_range(result.least, result.greatest));
  result.mean = outcomes.mean;
  result.mean_residual = outcomes.residual;
  result.deviation = outcomes.deviation;
  if (!has_logarithms) return;

  const spread logs = spread_of(runs, count, &run_sums::logarithms, result.share, 1);
  result.log_mean = logs.mean;
  result.log_deviation = constant ? 0 : logs.deviation;
  result.log_gap =
      result.origin.place(result.mean).log_x - logs.mean + result.mean_residual / result.mean;
  if (result.log_deviation >= 1e-3) return;

  // For tight data that difference cancels, so sum terms that cannot.
  math::compensated gap;
  for (std::int64_t i = 0; i < size; ++i) {
    host.checkpoint(i);
    const auto [x, weight] = weighted_at(i);
    gap += weight * math::deviance(1., x / result.mean, (result.mean - x) / result.mean);
  }
  result.log_gap = gap.value() / result.share;
}

struct weighted_outcome {
  double x, weight;
};

/// From the runs' sums. Those of the logarithms are left at 0 unless all the points have one.
/// `weight_at(i)` is the weight of `point_at(i)`, which may be slow to make.
template <class PointAt, class WeightAt>
KULLBACK_HD family::moments moments_from(const run_sums* runs, std::int64_t size, PointAt point_at,
                                         WeightAt weight_at, family::origin from,
                                         const host_services& host) {
  const std::int64_t count = runs_in(size);
  const point least = point_at(0), greatest = point_at(size - 1);
  family::moments result{.origin = from, .least = least.at.x, .greatest = greatest.at.x};
  math::compensated weight;
  for (std::int64_t run = 0; run < count; ++run) weight += runs[run].weight;
  const double total = result.share = weight.value();
  result.zeros = result.least == 0 ? least.weight / total : 0;

  double quartiles[3];
  for (int quarter = 0; quarter < 3; ++quarter) {
    double lacking = (quarter + 1) * total / 4;
    std::int64_t run = 0;
    for (; run + 1 < count && runs[run].weight < lacking; ++run) lacking -= runs[run].weight;
    std::int64_t i = run * run_size;
    for (const std::int64_t last = math::min(i + run_size, size) - 1;
         i < last && weight_at(i) < lacking; ++i)
      lacking -= weight_at(i);
    quartiles[quarter] = point_at(i).at.x;
  }
  result.median = quartiles[1];
  result.half_quartile_range = (quartiles[2] - quartiles[0]) / 2;
  const bool has_logarithms = result.least > 0 && least.at.log_x > -math::infinity;
  if (has_logarithms) result.log_greatest = greatest.at.log_x;
  add_spread(
      result, runs, count, has_logarithms, size,
      [&](std::int64_t i) {
        return weighted_outcome{point_at(i).at.x, weight_at(i)};
      },
      host);
  return result;
}

/// Stored points, less those in a gap.
struct point_span {
  const point* points;
  std::int64_t size, gap_at = size, gap = 0;

  KULLBACK_HD const point& operator()(std::int64_t i) const {
    return points[i < gap_at ? i : i + gap];
  }
};

/// `runs` is room for their sums.
KULLBACK_HD_OUTLINED inline family::moments moments_of(point_span points, family::origin from,
                                                       run_sums* runs, const host_services& host) {
  if (points.size == 0) return {.origin = from, .share = 0};
  const double unit = unit_of_range(points(0).at.x, points(points.size - 1).at.x);
  for (std::int64_t first = 0; first < points.size; first += run_size)
    runs[first / run_size] = sums_of(points, first, math::min(first + run_size, points.size), unit);
  return moments_from(
      runs, points.size, points, [&](std::int64_t i) { return points(i).weight; }, from, host);
}

}  // namespace kullback
