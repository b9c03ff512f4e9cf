#include "kernels/formula/plan.hpp"

#include "support/rounding.hpp"

namespace kullback::formula {
namespace {

/// The data's range with a margin, in which a model that fits at all has nearly all its mass.
window window_about(range seen, range covered) {
  constexpr double most = 4096, least_margin = 24;
  const double span = std::min(seen.upper - seen.lower + 1, most);
  const double margin = std::ceil(std::min(least_margin + span, 96 + span / 8));
  const double first =
      seen.lower - margin < covered.lower + window::probes ? covered.lower : seen.lower - margin;
  auto size = static_cast<double>(
      round_up(static_cast<std::int64_t>(seen.lower - first + span + margin), 8));
  if (first + size + window::probes >= covered.upper) size = covered.upper - first;
  return {first, static_cast<int>(size), first + size<covered.upper, first> covered.lower};
}

/// Keeps the cells that lie in the range, and adds up the terms of the others.
template <class Cell, class Below, class Above>
std::span<const Cell> kept_of(std::span<const Cell> cells, int measure, Below below, Above above,
                              double& outside) {
  const auto leave_out = [&](const Cell& cell) {
    with_measure(measure, [&]<class Measure>(Measure) {
      outside += term_of<Measure, double>({cell.weight, cell.log_weight}, -math::infinity);
    });
  };
  for (; !cells.empty() && below(cells.front()); cells = cells.subspan(1)) leave_out(cells.front());
  for (; !cells.empty() && above(cells.back()); cells = cells.first(cells.size() - 1))
    leave_out(cells.back());
  return cells;
}

}  // namespace

set_plan plan_for(const cell_table& data, std::int64_t set, range covered, int measure,
                  bool discrete) {
  const cell_set& own = data.sets[set];
  set_plan plan{
      .has_cells = own.cells() > 0, .has_floor = own.has_floor(), .overlapping = own.paired};
  const auto points = kept_of<point>(
      {data.points_of(own), static_cast<std::size_t>(own.points)}, measure,
      [&](const point& cell) { return cell.at.x < covered.lower; },
      [&](const point& cell) { return discrete && cell.at.x >= covered.upper; }, plan.outside);
  const auto intervals = kept_of<interval>(
      {data.intervals_of(own), static_cast<std::size_t>(own.intervals)}, measure,
      [&](const interval& cell) { return cell.upper.x <= covered.lower; },
      [&](const interval& cell) { return cell.lower.x >= covered.upper; }, plan.outside);
  plan.first_point = points.data() - data.points;
  plan.points = std::ssize(points);
  plan.first_interval = intervals.data() - data.intervals;
  plan.intervals = std::ssize(intervals);

  // The range of the cells, without that share of them at each end.
  const auto extent = [&](std::size_t one_in) {
    range found{math::infinity, -math::infinity};
    const auto take = [&](double x) {
      if (std::isfinite(x)) found = {std::min(found.lower, x), std::max(found.upper, x)};
    };
    if (const std::size_t skipped = points.size() / one_in; !points.empty())
      take(points[skipped].at.x), take(points[points.size() - 1 - skipped].at.x);
    if (const std::size_t skipped = intervals.size() / one_in; !intervals.empty()) {
      for (const interval& cell : {intervals[skipped], intervals[intervals.size() - 1 - skipped]})
        take(cell.lower.x), take(cell.upper.x);
    }
    const double inside = std::clamp(0., covered.lower, covered.upper - (discrete ? 1 : 0));
    return found.lower <= found.upper ? found : range{inside, inside};
  };
  const range bulk = extent(16);
  plan.expected = {bulk.lower, bulk.upper > bulk.lower
                                   ? bulk.upper
                                   : bulk.lower + std::max(1., 1e-3 * std::abs(bulk.lower))};
  plan.trapezoids = trapezoid_rule::about(plan.expected, covered);
  if (discrete) {
    const range seen = extent(SIZE_MAX);
    plan.window = window_about({std::min(seen.lower, covered.upper - 1), seen.upper}, covered);
  }
  return plan;
}

}  // namespace kullback::formula
