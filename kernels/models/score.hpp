#pragma once

#include "kernels/families/far_tail.hpp"
#include "kernels/families/shared_shift.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/models/cells.hpp"

// A candidate's divergence from a data set, in two steps: a sum over cells, which a back end may
// split as it likes, and a finish. V is one candidate on the GPU and a vector of them on the CPU.

namespace kullback {

/// Part of a data set's cells.
struct cell_run {
  const point *points, *points_end;
  const double* inverses;
  const interval *intervals, *intervals_end;
};

/// The `part`-th of `parts` nearly equal runs.
KULLBACK_HD cell_run run_of(const cell_table& table, const cell_set& set, std::int64_t part,
                            std::int64_t parts) {
  const point* points = table.points_of(set);
  const interval* intervals = table.intervals_of(set);
  cell_run run{points, points + set.points, table.inverses, intervals, intervals + set.intervals};
  if (parts > 1) {
    run = {points + set.points * part / parts, points + set.points * (part + 1) / parts,
           run.inverses, intervals + set.intervals * part / parts,
           intervals + set.intervals * (part + 1) / parts};
  }
  if (run.inverses != nullptr) run.inverses += run.points - table.points;
  return run;
}

/// A CPU takes the masses of this many cells and then their terms, since one chain of exps and
/// logs through both is too long for it to overlap.
template <class V>
inline constexpr int cells_at_once = math::traits<V>::lanes > 1 ? 32 : 1;

template <int most>
KULLBACK_HD int chunk_size(std::int64_t left) {
  return most == 1 ? 1 : static_cast<int>(math::min<std::int64_t>(most, left));
}

template <class Measure, class Cell, class V>
KULLBACK_HD V term_of(const Cell& cell, math::probability<V> mass) {
  return Measure::cell_term(math::probability<V>{cell.weight, cell.log_weight}, mass);
}

/// The same where the mass may be 0. A measure that weighs log q by q needs it finite.
template <class Measure, class Cell, class V>
KULLBACK_HD V guarded_term_of(const Cell& cell, math::probability<V> mass) {
  using math::max;
  if constexpr (Measure::cells != measure::cell_rule::likelihood)
    mass.log = max(mass.log, V(math::negligible_log));
  return term_of<Measure>(cell, mass);
}

template <class Family, class Measure, class V>
KULLBACK_HD V sum_points(const cell_run& run, const family::candidate_of<Family, V>& model,
                         V log_total) {
  constexpr bool with_value = Measure::cells != measure::cell_rule::likelihood;
  if constexpr (with_value && math::traits<V>::lanes > 1 && family::has_shifted_ratio<Family> &&
                !family::has_log_ratio<Family>) {
    using shared = family::with_shared_shift<Family>;
    const auto cells = static_cast<double>(run.points_end - run.points);
    const double counts = cells < 16 ? math::infinity : run.points_end[-1].at.x - run.points->at.x;
    if (counts <= math::min<double>(2 * cells, shared::most_counts) &&
        is_uniform(Family::recurrence::shift(model))) {
      return sum_points<shared, Measure>(
          run, shared::template sharing<V>(model, run.points->at.x, static_cast<int>(counts)),
          log_total);
    }
  }
  family::pdf_walk<Family, V, with_value> walk(log_total);
  const double* inverses = run.inverses;
  V sum = 0;
  for (const point* cells = run.points; cells != run.points_end;) {
    // Cells that a stride could not take are taken one at a time.
    std::int64_t singly = 1;
    if constexpr (family::has_recurrence<Family>) {
      constexpr int count = 8;
      while (run.points_end - cells >= count && walk.reaches(cells[count - 1].at, count)) {
        math::probability<V> masses[count];
        const bool taken = walk.stride(cells, inverses, model, masses);
        V part = term_of<Measure>(cells[0], masses[0]);
        KULLBACK_UNROLLED
        for (int i = 1; i < count; ++i) part += term_of<Measure>(cells[i], masses[i]);
        if (!taken) {
          singly = count;
          break;
        }
        sum += part;
        cells += count;
        inverses += count;
      }
    }
    for (const point* end = cells + math::min(singly, run.points_end - cells); cells != end;
         ++cells) {
      double inverse = 0;
      if constexpr (family::has_recurrence<Family>) inverse = *inverses++;
      sum += guarded_term_of<Measure>(*cells, walk.pdf(cells->at, inverse, model));
    }
  }
  return sum;
}

/// Of a few cells, given their masses or the logarithms of those.
template <bool in_logarithms, class V>
KULLBACK_HD_LOOP V sum_terms(int measure, const interval* cells, int count, const V* masses) {
  V sum = 0;
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) {
      for (int i = 0; i < count; ++i) {
        using math::log_of_normal;
        sum += in_logarithms
                   ? guarded_term_of<Measure>(cells[i], math::from_log(masses[i]))
                   : term_of<Measure, interval, V>(cells[i], {masses[i], log_of_normal(masses[i])});
      }
    }
  });
  return sum;
}

/// `fill` is called on each few cells in turn, and writes their masses or the logarithms of those.
template <bool in_logarithms, class V, class Fill>
KULLBACK_HD V sum_masses(int measure, const cell_run& run, Fill fill) {
  V sum = 0;
  for (const interval* cells = run.intervals; cells != run.intervals_end;) {
    const int count = chunk_size<cells_at_once<V>>(run.intervals_end - cells);
    V masses[cells_at_once<V>];
    fill(cells, count, masses);
    sum += sum_terms<in_logarithms>(measure, cells, count, masses);
    cells += count;
  }
  return sum;
}

/// Whether the measure weighs log q by the model, rather than by the data.
KULLBACK_HD bool weighs_by_model(int measure) {
  bool weighs = false;
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>)
      weighs = Measure::cells != measure::cell_rule::likelihood;
  });
  return weighs;
}

KULLBACK_HD bool needs_small_masses(int measure) {
  bool needs = true;
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) needs = measure::needs_small_masses<Measure>;
  });
  return needs;
}

/// Whether an absolute error of 1e-16 in each cell's mass is harmless. It is not under a measure
/// that needs small masses, nor where a truncation scales the masses up.
KULLBACK_HD bool differences_suffice(int measure, const cell_set& set) {
  constexpr std::int64_t most_cells = 1 << 15;
  return !needs_small_masses(measure) && !set.truncated && set.intervals <= most_cells;
}

template <class Family, class V>
KULLBACK_HD V sum_intervals(int measure, const cell_set& set, const cell_run& run,
                            const family::candidate_of<Family, V>& model, V log_total) {
  if constexpr (family::has_survival<Family> || family::has_log_survival<Family>) {
    if (differences_suffice(measure, set)) {
      family::difference_walk<Family, V> walk;
      return sum_masses<false, V>(measure, run, [&](const interval* cells, int count, V* masses) {
        walk.template tails_at<cells_at_once<V>>(cells, count, model, masses);
        for (int i = 0; i < count; ++i) masses[i] = walk.value_of(masses[i]);
        for (int i = 0; i < count; ++i)
          masses[i] = walk.mass(cells[i].lower, cells[i].upper, masses[i], model);
      });
    }
  }
  const family::origin from = set.moments.origin;
  auto walk = family::cell_walk<Family, V>();
  return sum_masses<true, V>(measure, run, [&](const interval* cells, int count, V* masses) {
    for (int i = 0; i < count; ++i)
      masses[i] = walk.log_mass(cells[i].lower, cells[i].upper, from, model) - log_total;
  });
}

/// One cell's term, in code that every family shares.
template <class V>
KULLBACK_HD_OUTLINED V rare_term(int measure, double weight, double log_weight, V log_mass) {
  const interval cell{{}, {}, weight, log_weight};
  return sum_terms<true>(measure, &cell, 1, &log_mass);
}

/// Replaces the `usual` sum for those of the `wanted` candidates whose truncation is far out in a
/// tail.
template <class Family, class V, class Mask>
KULLBACK_HD_OUTLINED V sum_in_far_tail(int measure, const cell_set& set, cell_run run,
                                       family::arguments<V> theta, V usual, Mask wanted) {
  using namespace math;
  constexpr bool has_trials = Family::parameters[0].role == family::role::trials;
  const auto model = Family::prepare(theta, set.moments.origin);
  const typename family::far_tail_of<Family, V>::type tail(
      model, set.moments.origin, set.truncation_lower, set.truncation_upper,
      has_trials ? theta[0] + 1 : V(math::infinity), wanted);
  if (!any(tail.serves())) return usual;
  V sum = 0;
  const double negligible = needs_small_masses(measure) ? -math::infinity : -60;
  for (const point* cell = run.points; cell != run.points_end; ++cell)
    sum += rare_term(measure, cell->weight, cell->log_weight, tail.log_pdf(cell->at.x));
  for (const interval* cell = run.intervals; cell != run.intervals_end; ++cell) {
    sum += rare_term(measure, cell->weight, cell->log_weight,
                     tail.log_mass(cell->lower.x, cell->upper.x, negligible));
  }
  return select(tail.serves(), sum, usual);
}

/// The cross-entropy of counts that each have an exposure.
template <class Family, class V>
KULLBACK_HD_OUTLINED V sum_exposed(const cell_set& set, cell_run run, family::arguments<V> theta) {
  using namespace math;
  using part = typename Family::exposure;
  const auto model = Family::prepare(theta, {});
  V sum = 0, shared = 0;
  double count = -1;
  for (const point* cell = run.points; cell != run.points_end; ++cell) {
    const double exposure = *run.inverses++;
    if (cell->at.x != count) shared = part::shared_term(count = cell->at.x, model);
    V log_mass = shared + part::own_term(count, exposure, model);
    if (set.truncated) {
      log_mass -=
          family::log_mass_of<Family, V>(set.truncation_lower, set.truncation_upper, {},
                                         Family::prepare(part::scaled(theta, exposure), {}));
    }
    sum = mul_add(V(-cell->weight), log_mass, sum);
  }
  return sum;
}

/// What a data set may have. The code for the rest is left out, which saves a GPU registers. The
/// last includes exposure.
enum class cell_kinds { points, intervals_too, truncation_too };

template <class Family, cell_kinds kinds = cell_kinds::truncation_too, class V>
KULLBACK_HD V sum_cells(int measure, const cell_set& set, const cell_run& run,
                        family::arguments<V> theta) {
  using namespace math;
  V sum = 0;
  if constexpr (kinds == cell_kinds::truncation_too && family::has_exposure<Family>) {
    if (set.exposed) return sum_exposed<Family>(set, run, theta);
  }
  if (set.only_likelihood) {
    if constexpr (family::from_moments<Family>) return sum;
    if constexpr (family::has_one_anchor<Family>) {
      theta = Family::likelihood::template anchor<V>(set.moments);
    } else if constexpr (family::anchored<Family>) {
      theta = Family::likelihood::anchor(set.moments, theta[0]);
    }
    if constexpr (family::has_shared_term<Family>) {
      const family::moments data = set.moments;
      for (const point* cell = run.points; cell != run.points_end; ++cell) {
        sum = mul_add(V(cell->weight), Family::likelihood::shared_term(data, cell->at, theta[0]),
                      sum);
      }
      return sum;
    }
  }

  const family::origin from = set.moments.origin;
  const auto model = Family::prepare(theta, from);
  V log_total = 0;
  if constexpr (kinds == cell_kinds::truncation_too) {
    if (set.truncated)
      log_total =
          family::log_mass_of<Family, V>(set.truncation_lower, set.truncation_upper, from, model);
  }
  if constexpr (kinds != cell_kinds::points)
    sum = sum_intervals<Family>(measure, set, run, model, log_total);
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) {
      if constexpr (Family::support.discrete || Measure::cells == measure::cell_rule::likelihood) {
        sum += sum_points<Family, Measure>(run, model, log_total);
      }
    }
  });
  if constexpr (kinds == cell_kinds::truncation_too &&
                (family::has_log_change<Family> || family::has_own_far_tail<Family>)) {
    // A likelihood that is about as large as the logs has lost nothing.
    const V size = weighs_by_model(measure) ? V(0) : abs(sum);
    const auto far = log_total < family::far_log_mass<Family> && log_total > -infinity &&
                     size < -2e-3 * log_total;
    if (any(far)) sum = sum_in_far_tail<Family>(measure, set, run, theta, sum, far);
  }
  return select(log_total == -infinity, V(infinity), sum);
}

/// The divergence in nats.
template <class Family, class V>
KULLBACK_HD V finish_cells(int measure, const cell_set& set, const family::arguments<V>& theta,
                           V sum) {
  using namespace math;
  if (set.only_likelihood) {
    if constexpr (family::from_moments<Family>)
      sum = Family::likelihood::cross_entropy(set.moments, theta) - set.entropy;
    if constexpr (family::anchored<Family>) sum += Family::likelihood::excess(set.moments, theta);
    if constexpr (family::has_shared_term<Family>)
      sum = Family::likelihood::cross_entropy(set.moments, theta, sum) - set.entropy;
  }
  if constexpr (constexpr auto first = Family::parameters[0].role; first == family::role::trials) {
    sum += select(theta[0] < set.tail_start, V(set.log_without_tail), V(0));
  }
  measure::list::visit(measure, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) sum = Measure::cell_finish(sum);
  });
  // A NaN is inf - inf, from a candidate so far off that its terms overflow.
  return select(sum < infinity, set.has_floor() ? max(sum, V(0)) : sum, V(infinity));
}

}  // namespace kullback
