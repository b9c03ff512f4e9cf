#include "host/engine/models/moments.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "kernels/math/saddle_point.hpp"

namespace kullback {
namespace {

/// Short runs in double and their totals in long double: as quick as one, as accurate as the other.
constexpr std::int64_t run_size = 64, runs_per_task = 256;

/// An outcome and its logarithm, which every processor works on at once.
using both = double __attribute__((vector_size(16)));

/// Weighted sums of the distance from a centre near the mean, and of its square.
struct run_sums {
  double weight;
  both centre, drift, square;
};

/// Calls add(sums, point) on two chains of sums, which halves both the wait and the rounding.
template <class Add>
run_sums add_up(std::span<const point> run, Add add) {
  run_sums even{}, odd{};
  for (std::size_t i = 1; i < run.size(); i += 2) {
    add(even, run[i - 1]);
    add(odd, run[i]);
  }
  if (run.size() % 2 == 1) add(even, run.back());
  return {even.weight + odd.weight, even.centre + odd.centre, even.drift + odd.drift,
          even.square + odd.square};
}

/// Distances are multiplied by `scale`, so that their squares cannot overflow.
run_sums sums_of(std::span<const point> run, both scale) {
  const auto pair_of = [](const point& seen) { return both{seen.at.x, seen.at.log_x}; };
  const run_sums plain = add_up(run, [&](run_sums& sums, const point& seen) {
    sums.weight += seen.weight;
    sums.centre += seen.weight * pair_of(seen);
  });
  const both centre = plain.weight > 0 ? plain.centre / plain.weight : pair_of(run[0]);
  const run_sums about = add_up(run, [&](run_sums& sums, const point& seen) {
    const both distance = (pair_of(seen) - centre) * scale, part = seen.weight * distance;
    sums.drift += part;
    sums.square += part * distance;
  });
  return {plain.weight, centre, about.drift, about.square};
}

struct spread {
  double mean, residual, deviation;
};

/// Of the outcomes (0) or of their logarithms (1).
spread spread_of(std::span<const run_sums> runs, int which, double total, double unit) {
  long double sum = 0, drift = 0, square = 0;
  for (const run_sums& run : runs) sum += run.weight * run.centre[which];
  const double rough = static_cast<double>(sum) / total;
  // A second pass about the rough mean recovers its last digits.
  for (const run_sums& run : runs) {
    const double distance = (run.centre[which] - rough) / unit;
    drift += run.drift[which] + run.weight * distance;
    square += run.square[which] + distance * (2 * run.drift[which] + run.weight * distance);
  }
  const double residual = static_cast<double>(drift) / total, mean = rough + residual * unit;
  const double variance = static_cast<double>(square) / total - residual * residual;
  return {mean, rough - mean + residual * unit, unit * std::sqrt(std::max(variance, 0.))};
}

}  // namespace

family::origin origin_at(double x) {
  if (!(x > 0) || std::isinf(x)) return {};
  const long double exact = std::log(static_cast<long double>(x));
  const auto rounded = static_cast<double>(exact);
  return {x, rounded, static_cast<double>(exact - rounded)};
}

family::moments moments_of(std::span<const point> points, family::origin from) {
  const auto in_place = [&](std::int64_t first, std::span<point> room) {
    return points.subspan(first, room.size());
  };
  return moments_of(std::ssize(points), in_place, from, 1);
}

family::moments moments_of(std::int64_t size, const point_maker& make, family::origin from,
                           int threads) {
  family::moments result{.origin = from, .share = 0};
  if (size == 0) return result;
  point room[run_size];
  const auto run_at = [&](std::int64_t run, std::span<point> space) {
    return make(run * run_size, space.first(std::min(run_size, size - run * run_size)));
  };
  const point least = make(0, {room, 1})[0], greatest = make(size - 1, {room, 1})[0];
  result.least = least.at.x;
  result.greatest = greatest.at.x;
  const double unit = std::ldexp(
      1., static_cast<int>(std::clamp(std::logb(greatest.at.x - least.at.x), -1000., 1000.)));

  boost::container::small_vector<run_sums, 16> runs((size + run_size - 1) / run_size,
                                                    boost::container::default_init);
  cpu::parallel_runs({.threads = threads}, std::ssize(runs), runs_per_task,
                     [&](std::int64_t first, std::int64_t end) {
                       point own[run_size];
                       for (std::int64_t run = first; run < end; ++run)
                         runs[run] = sums_of(run_at(run, own), both{1 / unit, 1});
                     });
  long double weight = 0;
  for (const run_sums& run : runs) weight += run.weight;
  const double total = result.share = static_cast<double>(weight);
  const bool constant = least.at.x == greatest.at.x;
  const spread outcomes =
      constant ? spread{least.at.x, 0, 0} : spread_of({runs.data(), runs.size()}, 0, total, unit);
  result.mean = outcomes.mean;
  result.mean_residual = outcomes.residual;
  result.deviation = outcomes.deviation;
  result.zeros = least.at.x == 0 ? least.weight / total : 0;

  const auto quantile = [&](double share) {
    double lacking = share * total;
    std::int64_t run = 0;
    for (; run + 1 < std::ssize(runs) && runs[run].weight < lacking; ++run)
      lacking -= runs[run].weight;
    const std::span<const point> near = run_at(run, room);
    auto next = near.begin();
    for (; next + 1 != near.end() && next->weight < lacking; ++next) lacking -= next->weight;
    return next->at.x;
  };
  result.median = quantile(0.5);
  result.half_quartile_range = (quantile(0.75) - quantile(0.25)) / 2;
  if (!(least.at.x > 0 && least.at.log_x > -math::infinity)) return result;

  const spread logs = spread_of({runs.data(), runs.size()}, 1, total, 1);
  result.log_mean = logs.mean;
  result.log_deviation = constant ? 0 : logs.deviation;
  result.log_greatest = greatest.at.log_x;
  result.log_gap = from.place(result.mean).log_x - logs.mean + result.mean_residual / result.mean;
  if (result.log_deviation >= 1e-3) return result;

  // For tight data that difference cancels, so sum terms that cannot.
  long double gap = 0;
  for (std::int64_t run = 0; run < std::ssize(runs); ++run) {
    cpu::allow_cancelling(run * run_size + run_size - 1);
    for (const point& seen : run_at(run, room)) {
      gap += seen.weight *
             math::deviance(1., seen.at.x / result.mean, (result.mean - seen.at.x) / result.mean);
    }
  }
  result.log_gap = static_cast<double>(gap) / total;
  return result;
}

}  // namespace kullback
