#pragma once

#include "kernels/families/cell_mass.hpp"
#include "kernels/families/summary.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/models/cells.hpp"

// A candidate's divergence from a data set, in two steps: a sum over cells, which a back end may
// split as it likes, and a finish. V is one candidate on the GPU and a vector of them on the CPU.

namespace kullback {

/// Part of a data set's cells.
struct cell_run {
  const point *points, *points_end;
  const interval *intervals, *intervals_end;
};

/// The `part`-th of `parts` nearly equal runs.
KULLBACK_HD cell_run run_of(const cell_table& table, const cell_set& set, std::int64_t part,
                            std::int64_t parts) {
  const point* points = table.points.data() + set.first_point;
  const interval* intervals = table.intervals.data() + set.first_interval;
  if (parts == 1) return {points, points + set.points, intervals, intervals + set.intervals};
  return {points + set.points * part / parts, points + set.points * (part + 1) / parts,
          intervals + set.intervals * part / parts, intervals + set.intervals * (part + 1) / parts};
}

template <class Family, class Measure, class V>
KULLBACK_HD V sum_points(const cell_run& run, const family::candidate_of<Family, V>& model,
                         V log_total) {
  constexpr bool with_value = Measure::cells != measure::cell_rule::likelihood;
  family::pdf_walk<Family, V> walk(log_total);
  V sum = 0;
  for (const point* at = run.points; at != run.points_end; ++at) {
    const point cell = *at;
    sum += Measure::cell_term(math::probability<V>{cell.weight, cell.log_weight},
                              walk.template pdf<with_value>(cell.at, model));
  }
  return sum;
}

template <class Family, class V>
KULLBACK_HD V sum_intervals(int measure, const cell_run& run, family::origin from,
                            const family::candidate_of<Family, V>& model, V log_total) {
  family::cell_walk<Family, V> walk;
  V sum = 0;
  // Masses first and then terms: one chain of five exps and logs is too long for a CPU to overlap.
  constexpr int chunk = math::traits<V>::lanes > 1 ? 16 : 1;
  for (const interval* cells = run.intervals; cells != run.intervals_end;) {
    const int count =
        chunk == 1 ? 1
                   : static_cast<int>(math::min<std::int64_t>(chunk, run.intervals_end - cells));
    V log_masses[chunk];
    for (int i = 0; i < count; ++i)
      log_masses[i] = walk.log_mass(cells[i].lower, cells[i].upper, from, model) - log_total;
    measure::list::visit(measure, [&]<class Measure>(Measure) {
      if constexpr (measure::fits_models<Measure>) {
        for (int i = 0; i < count; ++i) {
          sum += Measure::cell_term(math::probability<V>{cells[i].weight, cells[i].log_weight},
                                    math::from_log(log_masses[i]));
        }
      }
    });
    cells += count;
  }
  return sum;
}

/// With `only_points`, the data has no intervals and no truncation, and their code is left out.
template <class Family, bool only_points, class V>
KULLBACK_HD V sum_cells(int measure, const cell_set& set, const cell_run& run,
                        family::arguments<V> theta) {
  using namespace math;
  V sum = 0;
  if (set.plain) {
    if constexpr (family::from_moments<Family>) return sum;
    if constexpr (family::anchored<Family>) theta = Family::anchor(set.moments, theta);
    if constexpr (family::has_shared_term<Family>) {
      const family::moments data = set.moments;
      for (const point* cell = run.points; cell != run.points_end; ++cell) {
        sum = mul_add(V(cell->weight), Family::shared_term(data, cell->at, theta[0]), sum);
      }
      return sum;
    }
  }

  const family::origin from = set.moments.origin;
  const auto model = Family::prepare(theta, from);
  V log_total = 0;
  if constexpr (!only_points) {
    if (set.truncated)
      log_total =
          family::log_mass_of<Family, V>(set.truncation_lower, set.truncation_upper, from, model);
    sum = sum_intervals<Family>(measure, run, from, model, log_total);
  }
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) {
      if constexpr (is_discrete(Family::support) ||
                    Measure::cells == measure::cell_rule::likelihood) {
        sum += sum_points<Family, Measure>(run, model, log_total);
      }
    }
  });
  return select(log_total == -infinity, V(infinity), sum);
}

/// The divergence in nats.
template <class Family, class V>
KULLBACK_HD V finish_cells(int measure, const cell_set& set, const family::arguments<V>& theta,
                           V sum) {
  using namespace math;
  if (set.plain) {
    if constexpr (family::from_moments<Family>)
      sum = Family::cross_entropy(set.moments, theta) - set.entropy;
    if constexpr (family::anchored<Family>) sum += Family::excess(set.moments, theta);
    if constexpr (family::has_shared_term<Family>)
      sum = Family::cross_entropy(set.moments, theta, sum) - set.entropy;
  }
  if constexpr (constexpr auto first = Family::parameters[0].role; first == family::role::trials) {
    sum += select(theta[0] < set.tail_start, V(set.log_without_tail), V(0));
  }
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) sum = Measure::cell_finish(sum);
  });
  // A NaN is inf - inf, from a candidate so far off that its terms overflow.
  return select(sum < infinity, set.estimated ? sum : max(sum, V(0)), V(infinity));
}

}  // namespace kullback
