#include "host/engine/formulas/formula_fit.hpp"

#include <algorithm>

#include "host/engine/formulas/candidate_checks.hpp"
#include "host/engine/formulas/exposed_scorer.hpp"
#include "host/engine/formulas/global_search.hpp"
#include "host/engine/formulas/rough_minima.hpp"
#include "host/engine/measure_lookup.hpp"
#include "kernels/cpu/formula_values.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/formula/plan.hpp"
#include "kernels/models/results/conclusions.hpp"
#include "kernels/models/search/starts.hpp"
#include "kernels/models/search/thinning.hpp"

namespace kullback {
namespace {

/// A large continuous sample is searched on two points for each of so many groups. A peak on a
/// background may hold a small share of it, and needs more.
std::int64_t groups_for(std::int64_t points, const formula::program& program) {
  const double wanted = program.hints.hidden_peaks > 0 ? std::sqrt(static_cast<double>(points)) : 0;
  return static_cast<std::int64_t>(std::clamp(wanted, 48., 1024.));
}

/// The cells of a group, with each large continuous sample thinned.
class thinned_cells {
 public:
  thinned_cells(const cell_table& all, const formula::program& program) : table(all) {
    const auto is_large = [&](const cell_set& set) {
      if (set.exposed) return set.points > least_exposed;
      return set.cells() > least_points && !set.has_floor() && !program.stated.support.discrete;
    };
    is_thinned = std::any_of(all.sets, all.sets + all.size, is_large);
    if (!is_thinned) return;
    sets_.assign(all.sets, all.sets + all.size);
    table.most_points = table.most_intervals = 0;
    for (cell_set& set : sets_) {
      const std::int64_t groups =
          is_large(set) ? groups_for(set.cells(), program) : set.cells() + 1;
      const cell_set whole = set;
      set.first_point = std::ssize(points_);
      set.points = set.exposed ? append_exposed(all, whole, is_large(whole))
                               : append(all.points_of(whole), whole.points, groups, points_);
      set.first_interval = std::ssize(intervals_);
      set.intervals = append(all.intervals_of(whole), whole.intervals, groups, intervals_);
      table.most_points = std::max(table.most_points, set.points);
      table.most_intervals = std::max(table.most_intervals, set.intervals);
    }
    table.sets = sets_.data();
    table.points = points_.data();
    table.intervals = intervals_.data();
    if (table.exposed) table.inverses = exposures_.data();
  }

  static constexpr std::int64_t least_points = 300, least_exposed = 100;
  cell_table table;
  bool is_thinned;

 private:
  /// Returns how many cells stand for these.
  template <class Cell>
  static std::int64_t append(const Cell* cells, std::int64_t count, std::int64_t groups,
                             std::vector<Cell>& out) {
    const std::int64_t before = std::ssize(out);
    for (std::int64_t first = 0, size = 0; first < count; first += size) {
      size = thinning_group(first, count, groups);
      out.resize(out.size() + std::min<std::int64_t>(size, 2));
      stand_for(cells + first, size, {}, out.data() + out.size() - std::min<std::int64_t>(size, 2));
    }
    return std::ssize(out) - before;
  }

  /// Means would hide how counts scatter about their exposures, so one of each group stands for it.
  std::int64_t append_exposed(const cell_table& all, const cell_set& set, bool thins) {
    const std::int64_t before = std::ssize(points_);
    for (std::int64_t first = 0, size = 0; first < set.points; first += size) {
      size = thins ? thinning_group(first, set.points, 48) : 1;
      // The exposures of one count rise, so the place within a group must vary.
      const std::int64_t chosen = set.first_point + first + first * 7919 % size;
      point& kept = points_.emplace_back(all.points[chosen]);
      kept.weight = 0;
      for (const point& cell : std::span(all.points_of(set) + first, size))
        kept.weight += cell.weight;
      exposures_.push_back(all.inverses[chosen]);
    }
    return std::ssize(points_) - before;
  }

  std::vector<cell_set> sets_;
  std::vector<double> exposures_;
  std::vector<point> points_;
  std::vector<interval> intervals_;
};

/// The rules with each parameter that normalising removes fixed anywhere.
fit_rules identified(const fit_setup& setup) {
  const defined_family& family = *setup.family.defined;
  fit_rules fit = setup.fit;
  for (int i = 0; i < fit.family.count; ++i) {
    if (fit.fixed.has(i) || !family.program.hints.removed.has(i)) continue;
    const family::domain& domain = fit.family.parameters[i].domain;
    fit.fixed_at.at[i] = family.has_start.has(i) ? family.start[i]
                         : domain.contains(1)    ? 1
                                                 : domain.bounded(0);
    fit.fixed.add(i);
    --fit.estimated;
  }
  return fit;
}

class group_fit {
 public:
  group_fit(formula_session& session, const fit_setup& setup, const cell_job& cells,
            matrix_view<double> columns)
      : session_(session),
        setup_(setup),
        family_(*setup.family.defined),
        job_{cells, identified(setup)},
        coarse_(cells.cells, family_.program) {
    job_.listed = setup.listed;
    job_.table = columns;
  }

  void run() {
    for (std::int64_t set = 0; set < job_.data.size; ++set) {
      diagnosis& fault = job_.facts[set].fault;
      if (!fault) fault = check_fittable(job_, set);
      if (fault) {
        fit_record{.detail = {job_.data.kind, fault}}.fields(job_.fit.family, job_.listed,
                                                             to_column{job_.table, set});
      } else {
        sets_.push_back({set, guesser(family_, job_.fit, coarse_.table, set)});
      }
    }
    if (sets_.empty()) return;
    check_claims_on_sample();
    std::unique_ptr<formula_scorer> scorer = explore();
    const bool searched_it_all = !coarse_.is_thinned && !session_.is_reference();
    if (!searched_it_all) scorer = scorer_for(session_.scoring.kernels, setup_.measure, job_.cells);
    trial_runner exact(*scorer, formula::most_panels);
    if (!searched_it_all) polish(exact);
    for (const explored_set& set : sets_) conclude(exact, set);
  }

 private:
  std::unique_ptr<formula_scorer> scorer_for(model_kernels& kernels, int measure,
                                             const cell_table& data) const {
    return prepare_scorer(kernels, {family_.program, measure, data, setup_.rules.covered},
                          job_.fit.family.exposed_position);
  }

  formula::bulk bulk_of(std::int64_t set) const {
    return formula::plan_for(job_.cells, set, setup_.rules.covered, setup_.measure,
                             job_.fit.family.discrete())
        .expected;
  }

  /// A search would gladly run to where a false claim gains it most.
  void check_claims_on_sample() const {
    if (!family_.given.normalised && !family_.given.cdf) return;
    guesser guesses = sets_[0].guesses;
    for (int turn = 0; turn < 6; ++turn) {
      const family::values theta = guesses.anywhere();
      const diagnosis why = check_claims(setup_.family, theta, bulk_of(sets_[0].index));
      // Such a candidate may be so far out that the formula has lost some digits.
      if ((why.found == finding::formula_not_normalised && std::abs(why.first - 1) > 1e-4) ||
          (why.found == finding::formula_has_other_cdf && std::abs(why.second) > 1e-4))
        throw invalid_input(fault_of_candidate(why, setup_.family, theta));
    }
  }

  std::unique_ptr<formula_scorer> explore() {
    const global_search search(family_, job_.fit, coarse_.table);
    const int most_waves =
        4 + job_.fit.estimated + 4 * std::min(family_.program.hints.hidden_peaks, 6);
    for (explored_set& set : sets_) {
      if (family_.has_start.empty() && job_.fit.estimated > 0) continue;
      family::values start = guesser(set.guesses).anywhere();
      for (int i = 0; i < job_.fit.family.count; ++i) {
        if (family_.has_start.has(i) && !job_.fit.fixed.has(i)) start.at[i] = family_.start[i];
      }
      set.starts.push_back(start);
    }
    if (!job_.rules.likelihood()) {
      // The other measures are flat far from the data, and have more minima near it.
      std::vector<explored_set> likeliest = sets_;
      search.run(*scorer_for(session_.searching(), find_measure("kl"), coarse_.table), likeliest,
                 most_waves);
      for (std::size_t i = 0; i < sets_.size(); ++i) {
        if (const auto& minima = likeliest[i].minima; !minima.empty())
          sets_[i].starts.push_back(minima[0].space(minima[0].position));
      }
    }
    auto scorer = scorer_for(session_.searching(), setup_.measure, coarse_.table);
    search.run(*scorer, sets_, most_waves);
    return scorer;
  }

  /// The best few of the distinct minima go on with all the data.
  void polish(trial_runner& exact) {
    constexpr double distinct = 1e-7, hopeless = 1e-3;
    std::vector<formula_descent*> running;
    for (explored_set& set : sets_) {
      std::vector<formula_descent> kept;
      for (const formula_descent& found : set.minima) {
        if (kept.empty() ||
            (kept.size() < fit_rules::polished && found.value > kept.back().value + distinct &&
             found.value < kept[0].value + hopeless))
          kept.push_back(found);
      }
      set.minima = std::move(kept);
      for (formula_descent& found : set.minima) {
        found.resume(found.set);
        running.push_back(&found);
      }
    }
    exact.descend(running);
    const global_search search(family_, job_.fit, job_.cells);
    for (explored_set& set : sets_) {
      set.collapsed |= std::erase_if(set.minima, [&](const formula_descent& found) {
                         return search.has_collapsed(found);
                       }) > 0;
      std::ranges::stable_sort(set.minima, {}, handicapped);
    }
  }

  void conclude(trial_runner& exact, const explored_set& set) const {
    fit_record record{.detail = {job_.data.kind, {}, set.example}};
    if (set.minima.empty()) {
      record.detail.why = set.collapsed ? diagnosis{finding::collapsed}
                          : set.example_is_at_fault
                              ? why_at_fault(setup_.family, set.example, setup_.rules.covered,
                                             job_.cells, set.index)
                              : why_infinite(job_, set.index, job_.fit.family, set.example);
    } else {
      const tally& seen = job_.tallies[set.index];
      const double size =
          job_.rules.likelihood() && seen.whole_counts ? seen.total : math::not_a_number;
      settled_minimum best = settle(
          exact, set.guesses, set.minima[0], family_.program.hints.has_kinks, size,
          [&](const family::values& theta) {
            const double log_total = formulas::log_mass(
                job_.fit.family, theta, {}, setup_.rules.covered.lower, setup_.rules.covered.upper);
            return cpu::formulas().rounding(family_.program, theta) +
                   formula::rounding_of(0, log_total);
          });
      // On a large sample that would add a quarter to the time, for 1e-5 of a standard error.
      if (job_.cells.sets[set.index].points < 5000 && !family_.program.hints.has_kinks)
        sharpen(exact, best.found);
      record.detail.model = best.found.space(best.found.position);
      record.detail.why = check_claims(setup_.family, record.detail.model, bulk_of(set.index));
      if (!record.detail.why &&
          global_search(family_, job_.fit, job_.cells).has_collapsed(best.found))
        record.detail.why = {finding::collapsed};
      record_fit(job_, set.index, &best.found, record);
      if (record.status != fit_status::failed) add_held(best, record);
    }
    record.fields(job_.fit.family, job_.listed, to_column{job_.table, set.index});
  }

  void add_held(const settled_minimum& best, fit_record& record) const {
    for (int i = 0; i < job_.fit.family.count && !record.detail.why; ++i) {
      const drift way =
          job_.fit.fixed.has(i) && !setup_.fit.fixed.has(i) ? drift::undetermined : best.ways[i];
      if (way == drift::none) continue;
      record.drifting.set(i, way);
      const family::domain& domain = job_.fit.family.parameters[i].domain;
      if (way != drift::undetermined)
        record.parameters[i] = {way == drift::to_upper ? domain.upper : domain.lower,
                                fit_record::none, fit_record::none, fit_record::none};
    }
    if (best.at_wall >= 0 && !record.detail.why && record.drifting.bits == 0)
      record.detail.why = {finding::at_formula_wall, best.at_wall};
    if (record.status == fit_status::converged && (record.drifting.bits != 0 || record.detail.why))
      record.status = fit_status::boundary;
  }

  formula_session& session_;
  const fit_setup& setup_;
  const defined_family& family_;
  fit_job job_;
  thinned_cells coarse_;
  std::vector<explored_set> sets_;
};

}  // namespace

void fit_formula(formula_session& session, const fit_setup& setup, std::int64_t first,
                 std::int64_t end, matrix_view<double> table) {
  constexpr double search_bytes = 64 * sizeof(formula_descent);
  for (const std::int64_t start = first; first < end;) {
    if (first > start) cpu::allow_cancelling();
    data_group group(session.host(), session.batch(), first, end, search_bytes);
    session.fill(table, first, group.size(), [&](matrix_view<double> columns) {
      group_fit(session, setup, group.make_cells(setup.rules, false), columns).run();
    });
    first += group.size();
  }
}

workload work_of_formula(const batch_reader& batch, const fit_setup& setup) {
  constexpr double rounds_of_search = 100, rounds_of_polish = 4,
                   host_seconds_per_candidate = 100e-9;
  const auto sets = static_cast<double>(batch.size());
  const double cells = batch.usual_cells(setup.rules),
               width = formula_descent::width(setup.fit.estimated);
  const bool thins = setup.rules.can_thin(batch.kind(0)) && cells > thinned_cells::least_points;
  const double searched =
      thins
          ? 2. * static_cast<double>(groups_for(std::llround(cells), setup.family.defined->program))
          : cells;
  const double each =
      rounds_of_search * seconds_per_candidate(setup, batch.kind(0), searched) +
      (thins ? rounds_of_polish * seconds_per_candidate(setup, batch.kind(0), cells) : 0);
  const double on_host =
      sets * (rounds_of_search * width * host_seconds_per_candidate + 20e-9 * batch.usual_size());
  return {.cpu_seconds = on_host + sets * width * each,
          .bytes_moved =
              sets * (cells * sizeof(point) + rounds_of_search * width * sizeof(family::values)),
          .launches = 10 * rounds_of_search,
          .host_seconds = on_host};
}

}  // namespace kullback
