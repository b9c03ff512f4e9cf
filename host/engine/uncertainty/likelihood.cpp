#include "host/engine/uncertainty/likelihood.hpp"

#include "host/engine/formulas/exposed_scorer.hpp"
#include "host/engine/formulas/formula_session.hpp"
#include "host/engine/models/costs.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback {
namespace {

/// Scores a built-in family's trials as a sweep of paired lists.
class list_scorer final : public trial_scorer {
 public:
  list_scorer(stage_session& session, const fit_setup& setup, const cell_table& cells)
      : session_(session),
        job_{{setup.fit.family.code, setup.measure, setup.fit.family.count,
              setup.fit.search_alternative},
             cells,
             {}} {
    job_.divergences_on_host = true;
    job_.best = session.stages.reserve<best_candidate>(scratch::best, 1);
  }

  void score(const trial_list& trials, double* scores) override {
    const std::int64_t count = std::ssize(trials.candidates);
    lists_.clear();
    for (int i = 0; i < job_.scoring.parameters; ++i) {
      for (const family::values& theta : trials.candidates) lists_.push_back(theta[i]);
    }
    const double* lists = session_.stages.bring<double>(scratch::first_axis, lists_);
    for (int i = 0; i < job_.scoring.parameters; ++i)
      job_.grid.axes[i] = {lists + i * count, count, count};
    job_.grid.candidates = count;
    job_.divergences = scores;
    session_.kernels.sweep(job_);
    session_.stages.take_census();
  }

 private:
  stage_session& session_;
  sweep_job job_;
  std::vector<double> lists_;
};

likelihood likelihood_of(trial_scorer& scorer, stage_runner& stages, const cell_job& made,
                         const fit_basis& basis) {
  set_facts facts;
  cell_set cells;
  stages.copy(&facts, made.facts, sizeof(facts));
  stages.copy(&cells, made.cells.sets, sizeof(cells));
  stages.take_census();
  basis.check_same(facts.fault, facts.total);
  return {scorer, facts.centre, -basis.result.log_likelihood / facts.total - cells.entropy};
}

}  // namespace

void with_likelihood(context& engine, const fit_basis& basis, double rounds,
                     const std::function<void(const likelihood&)>& use) {
  const fit_setup& setup = basis.setup;
  const data_batch data = basis.batch();
  const batch_reader batch(data);
  const double cells = batch.usual_cells(setup.rules), width = descent::width(setup.fit.estimated);
  const memory_needs needs{.groups = data_group::bytes_for(batch[0].size, is_paired(batch.kind(0))),
                           .terms = cells * width};
  workload work = preparation(batch, cells, 0, host_memory);
  work.launches += 6 * rounds;
  if (const defined_family* defined = setup.family.defined) {
    work.cpu_seconds += rounds * width * seconds_per_candidate(setup, batch.kind(0), cells);
    return run_formula(engine, setup, work, [&](backend& chosen) {
      formula_session session(chosen, engine.options(), data, needs);
      data_group group(session.host(), session.batch(), 0, 1);
      const cell_job made = group.make_cells(setup.rules, false);
      const auto scorer =
          prepare_scorer(session.scoring.kernels,
                         {defined->program, setup.measure, made.cells, setup.rules.covered},
                         setup.fit.family.exposed_position);
      use(likelihood_of(*scorer, session.host().stages, made, basis));
    });
  }
  const bool summarised = setup.rules.moments_suffice && setup.only_likelihood(batch.kind(0));
  work.cpu_seconds +=
      rounds * width * seconds_per_candidate(setup.rules, batch.kind(0), summarised ? 0 : cells);
  engine.internals().run(work, [&](backend& chosen) {
    stage_session session(*chosen.models, needs);
    data_group group(session, batch, 0, 1);
    const cell_job made = group.make_cells(setup.rules, false);
    list_scorer scorer(session, setup, made.cells);
    use(likelihood_of(scorer, session.stages, made, basis));
  });
}

}  // namespace kullback
