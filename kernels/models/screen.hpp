#pragma once

#include "kernels/math/ball.hpp"
#include "kernels/models/score.hpp"

// A lower bound on a candidate's sum over cells, from the families' and measures' own formulas in
// float32. A candidate whose bound is above another's divergence cannot be the best.
//
// What is costly once for a candidate stays in float64. The data must not be truncated.

namespace kullback {

/// A point, or an interval by its upper edge, rounded once for all candidates.
struct alignas(16) rounded_cell {
  float x, log_x, log_weight;
  /// Negative if the cell does not go on from the one before.
  float signed_weight;

  KULLBACK_HD static rounded_cell of(const point* cell, bool first) {
    return of(*cell, cell->at, !first && cell->at.x == cell[-1].at.x + 1);
  }
  KULLBACK_HD static rounded_cell of(const interval* cell, bool first) {
    return of(*cell, cell->upper, !first && cell->lower.x == cell[-1].upper.x);
  }

  KULLBACK_HD bool follows() const { return signed_weight > 0; }
  /// The formulas take doubles, but the compiler sees that these are floats.
  KULLBACK_HD family::outcome at() const { return {x, log_x}; }
  KULLBACK_HD math::probability<math::ball> share() const {
    return {std::abs(signed_weight), log_weight};
  }

 private:
  template <class Cell>
  KULLBACK_HD static rounded_cell of(const Cell& cell, family::outcome at, bool follows) {
    return {float(at.x), float(at.log_x), float(cell.log_weight),
            float(follows ? cell.weight : -cell.weight)};
  }
};

template <class Family>
concept screens_intervals =
    !Family::support.discrete && (family::has_survival<Family> || family::has_log_survival<Family>);

/// A candidate is a structure of numbers and nothing else.
template <class Family>
KULLBACK_HD auto rounded(const family::candidate_of<Family, double>& exact) {
  constexpr int count = sizeof exact / sizeof(double);
  const auto members = std::bit_cast<std::array<double, count>>(exact);
  std::array<math::ball, count> near;
  KULLBACK_UNROLLED
  for (int i = 0; i < count; ++i) near[i] = members[i];
  return std::bit_cast<family::candidate_of<Family, math::ball>>(near);
}

/// Adds up the least that each term can be. A term is convex in the mass, so it lies above its
/// tangent at the greatest that the mass can be.
template <class Measure>
class lower_sum {
 public:
  /// The mass is at most `most`, and falls short of that by `doubt` or less.
  KULLBACK_HD void add(const rounded_cell& cell, math::probability<math::ball> most, float doubt) {
    part_ += Measure::cell_term(cell.share(), most);
    if constexpr (measure::has_cell_slope<Measure>)
      part_.error += doubt * std::fmax(Measure::cell_slope(cell.share(), most).upper(), 0.F);
    // A float's rounding would grow with the sum.
    if (++count_ % 16 == 0) {
      sum_ = total();
      part_ = {0, 0};
    }
  }
  KULLBACK_HD double total() const {
    return sum_ + math::ball::rounded(part_.value, part_.error).lower();
  }

 private:
  double sum_ = 0;
  math::ball part_{0, 0};
  int count_ = 0;
};

/// No mass is taken to be less, which keeps its logarithm finite.
inline constexpr float least_screened_mass = 1e-26F, least_screened_log = -60;

template <class Family, class Measure>
KULLBACK_HD double screen_points(const cell_run& run, const rounded_cell* cells,
                                 const family::candidate_of<Family, double>& exact) {
  using math::ball;
  constexpr int most_steps = 128;
  const auto model = rounded<Family>(exact);
  lower_sum<Measure> sum;
  ball log_mass = 0;
  const auto count = static_cast<int>(run.points_end - run.points);
  for (int i = 0; i < count; ++i) {
    const rounded_cell cell = cells[i];
    if constexpr (!family::has_recurrence<Family>) {
      log_mass = Family::log_pdf(cell.at(), model);
    } else if (i % most_steps == 0 || !cell.follows()) {
      log_mass = family::pdf_walk<Family, double>::afresh(run.points[i].at, exact);
    } else if constexpr (family::has_log_ratio<Family>) {
      log_mass += Family::recurrence::log_ratio(cell.x - 1, model) - cell.log_x;
    } else {
      log_mass += log(Family::recurrence::ratio(cell.x - 1, model)) - cell.log_x;
    }
    // The unknown stays unknown through the error.
    ball most = ball::rounded(log_mass.upper(), 0 * log_mass.error);
    if constexpr (Measure::cells != measure::cell_rule::likelihood)
      most.value = std::fmax(most.value, least_screened_log);
    const ball mass = exp(most);
    sum.add(cell, {mass, most}, mass.upper() * std::fmin(most.upper() - log_mass.lower(), 1.F));
  }
  return sum.total();
}

template <class Family, class Measure>
KULLBACK_HD double screen_intervals(const cell_run& run, const rounded_cell* cells,
                                    const family::candidate_of<Family, double>& exact) {
  using math::ball;
  using walk = family::difference_walk<Family, ball>;
  const auto model = rounded<Family>(exact);
  // The upper tail never rises, which bounds it even where its formula overflows.
  float lowest = 1, highest = 1;
  const auto move_to = [&](family::outcome edge) {
    const ball tail = walk::value_of(walk::tail_at(edge, model)),
               padded = ball::rounded(tail.value, tail.error);
    lowest = std::fmax(padded.lower(), 0.F);
    highest = std::fmin(padded.upper(), highest);
  };
  lower_sum<Measure> sum;
  const auto count = static_cast<int>(run.intervals_end - run.intervals);
  for (int i = 0; i < count; ++i) {
    const rounded_cell cell = cells[i];
    if (i == 0 || !cell.follows()) move_to(run.intervals[i].lower);
    const float start_lowest = lowest, start_highest = highest;
    move_to(cell.at());
    const ball most = std::fmax(start_highest - lowest, least_screened_mass);
    sum.add(cell, {most, log(most)}, most.upper() - std::fmax(start_lowest - highest, 0.F));
  }
  return sum.total();
}

/// Over the run's points and, if the family `screens_intervals`, its intervals. It is NaN or
/// infinite where float32 cannot tell.
template <class Family>
KULLBACK_HD double screen_cells(int measure, const cell_set& set, const cell_run& run,
                                const rounded_cell* points, const rounded_cell* intervals,
                                const family::values& theta) {
  const auto model = Family::prepare(theta, set.moments.origin);
  double sum = 0;
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) {
      if constexpr (Family::support.discrete ||
                    (Measure::cells == measure::cell_rule::likelihood &&
                     !family::from_moments<Family> && !family::has_shared_term<Family>))
        sum = screen_points<Family, Measure>(run, points, model);
      if constexpr (screens_intervals<Family>)
        sum += screen_intervals<Family, Measure>(run, intervals, model);
    }
  });
  return sum;
}

}  // namespace kullback
