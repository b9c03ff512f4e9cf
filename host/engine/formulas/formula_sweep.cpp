#include "host/engine/formulas/formula_sweep.hpp"

#include <deque>

#include "host/engine/formulas/candidate_checks.hpp"
#include "host/engine/formulas/exposed_scorer.hpp"
#include "host/engine/formulas/trial_runner.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/formula/plan.hpp"
#include "kernels/interface/summary.hpp"
#include "kernels/models/results/conclusions.hpp"

namespace kullback {
namespace {

constexpr std::int64_t sample_size = 24;

class group_sweep {
 public:
  group_sweep(formula_session& session, const model_setup& setup, const bound_grid& grid,
              const cell_job& cells)
      : session_(session),
        setup_(setup),
        grid_(grid),
        best_(cells.data.size),
        swept_{cells, grid.view, false, {}, best_.data()},
        scorer_(scorer_on(session.scoring.kernels)) {
    std::copy_n(grid.extents, max_parameters, swept_.extents);
  }

  /// A total that cannot be found takes long to give up on, so a long sweep looks for one first.
  void check_sample() const {
    const bool is_long = grid_.view.candidates > 2000;
    if (!has_claims() && !is_long) return;
    for (const std::int64_t index : sample_indices(grid_.view.candidates, sample_size)) {
      if (has_claims()) check_claims_at(index, 0);
      if (!is_long || setup_.family.defined->program.edges) continue;
      const family::values theta = candidate(index);
      const diagnosis why = check_total(setup_.family, theta, setup_.rules.covered);
      if (why.found == finding::formula_inaccurate)
        throw invalid_input(fault_of_candidate(why, setup_.family, theta, index));
    }
  }

  void sweep(sweep_job job) {
    job.best = best_.data();
    scorer_->sweep(job);
    for (std::int64_t set = 0; set < std::ssize(best_); ++set) {
      const std::int64_t index = candidate_to_record(swept_, set);
      const bool repeats = set > 0 && index == candidate_to_record(swept_, set - 1);
      thetas_.push_back(repeats ? thetas_.back() : candidate(index));
      if (best_[set].divergence == -math::infinity) {
        throw invalid_input(fault_of_candidate(
            why_at_fault(setup_.family, thetas_[set], setup_.rules.covered, swept_.cells, set),
            setup_.family, thetas_[set], index));
      }
      if (has_claims() && !repeats && best_[set].divergence < math::infinity)
        check_claims_at(index, set);
    }
  }

  void conclude(family::parameter_set ridge_axes, matrix_view<double> columns) {
    swept_.free = ridge_axes;
    swept_.table = columns;
    std::deque<formula_descent> descents;
    std::vector<formula_descent*> running;
    for (std::int64_t set = 0; !ridge_axes.empty() && set < std::ssize(best_); ++set) {
      if (best_[set].divergence < math::infinity && !on_edge(swept_, thetas_[set]))
        running.push_back(
            &descents.emplace_back(set, coordinates_about<max_parameters>(swept_, thetas_[set])));
    }
    // The reference would take minutes, and a GPU would compile again for candidates in no order.
    const auto on_host = running.empty() ? nullptr : scorer_on(session_.host().kernels);
    if (on_host) trial_runner(*on_host, formula::most_panels / 8).descend(running);
    std::vector<bool> leaves(best_.size());
    for (const formula_descent& found : descents)
      leaves[found.set] = on_edge(swept_, found.space(found.position));
    for (std::int64_t set = 0; set < std::ssize(best_); ++set)
      record_sweep(swept_, set, thetas_[set], leaves[set]);
  }

 private:
  std::unique_ptr<formula_scorer> scorer_on(model_kernels& kernels) const {
    return prepare_scorer(
        kernels,
        {setup_.family.defined->program, setup_.measure, swept_.cells, setup_.rules.covered},
        setup_.family.traits.exposed_position);
  }

  bool has_claims() const {
    return setup_.family.defined->given.normalised || setup_.family.defined->given.cdf;
  }

  family::values candidate(std::int64_t index) const {
    return grid_.fetch(index, session_.scoring.stages);
  }

  void check_claims_at(std::int64_t index, std::int64_t set) const {
    const family::values theta = candidate(index);
    const formula::set_plan plan = formula::plan_for(
        swept_.cells, set, setup_.rules.covered, setup_.measure, setup_.family.traits.discrete());
    if (const diagnosis why = check_claims(setup_.family, theta, plan.expected))
      throw invalid_input(fault_of_candidate(why, setup_.family, theta, index));
  }

  formula_session& session_;
  const model_setup& setup_;
  const bound_grid& grid_;
  std::vector<best_candidate> best_;
  std::vector<family::values> thetas_;
  swept_job swept_;
  std::unique_ptr<formula_scorer> scorer_;
};

}  // namespace

void sweep_formula(formula_session& session, const model_setup& setup, const bound_grid& grid,
                   const sweep_options& options, family::parameter_set ridge_axes,
                   matrix_view<double> table, running_summary* summaries) {
  const bool keep = !options.divergences.empty(),
             on_host = options.divergences_device == host_memory;
  if (keep && !on_host) session.scoring.stages.check_own("the output", options.divergences.data());
  const grid_view candidates = grid.brought_to(session.scoring.stages);
  const batch_reader& batch = session.batch();
  for (std::int64_t first = 0; first < batch.size();) {
    if (first > 0) cpu::allow_cancelling();
    data_group group(session.host(), batch, first, batch.size(), sizeof(formula_descent));
    group_sweep work(session, setup, grid, group.make_cells(setup.rules, false));
    if (first == 0) work.check_sample();
    work.sweep({.scoring = {},
                .data = {},
                .grid = candidates,
                .units = setup.units(),
                .divergences = keep ? &options.divergences[first * candidates.candidates] : nullptr,
                .divergences_on_host = on_host,
                .summaries = summaries != nullptr ? summaries + first : nullptr});
    session.fill(table, first, group.size(),
                 [&](matrix_view<double> columns) { work.conclude(ridge_axes, columns); });
    first += group.size();
  }
}

}  // namespace kullback
