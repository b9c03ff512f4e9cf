#include "kullback/sweep.hpp"

#include <algorithm>

#include "host/engine/formulas/formula_sweep.hpp"
#include "host/engine/models/costs.hpp"
#include "host/engine/models/data_group.hpp"
#include "host/engine/models/wording.hpp"
#include "host/engine/sweep/bound_grid.hpp"
#include "host/engine/sweep/divergences.hpp"
#include "host/engine/sweep/sharing.hpp"
#include "host/engine/sweep/summaries.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback {
namespace {

/// A sweep's family, candidates and options, checked against one another.
class sweep_plan {
 public:
  sweep_plan(std::string_view family, const grid& axes, const sweep_options& options)
      : setup_(family, options.model),
        grid_(setup_.family, axes, options.paired),
        options_(options) {
    sweep_record().fields(setup_.family.traits, [&](auto&&...) { ++fields_; });
  }

  std::vector<std::string> field_names() const {
    std::vector<std::string> names;
    sweep_record().fields(setup_.family.traits, field_namer(names, [&](int i) {
                            return setup_.family.parameter(i, grid_.alternative);
                          }));
    return names;
  }

  std::vector<sweep_summary> fill(context& engine, const data_batch& data,
                                  matrix_view<double> table) {
    const cpu::cancellation_scope cancellable(engine.options());
    const batch_reader batch(data);
    const bool keep = !options_.divergences.empty();
    const int device = common_device({batch.device(), grid_.device(), table.device,
                                      keep ? options_.divergences_device : host_memory});
    if (grid_.device() == host_memory) {
      grid_.check_values(nullptr);
    } else {
      const stage_session session(*engine.internals().choose({.resides_on = device}).models, {});
      grid_.check_values(&session.stages);
    }
    check_outputs(batch, table);
    sweep_summaries summaries(setup_.family, grid_, options_, batch.size());
    if (batch.size() == 0) return {};
    const double cells = batch.usual_cells(setup_.rules);
    if (setup_.family.defined != nullptr) {
      fill_by_formula(engine, data, cells, device, table, summaries);
    } else {
      engine.internals().run(work_of(batch, cells, device), [&](backend& chosen) {
        sweep_groups(*chosen.models, batch, cells, table, summaries.start());
      });
    }
    return summaries.finish();
  }

  /// The same, through a table in host memory.
  std::vector<sweep_result> results_of(context& engine, std::span<const data_set> batch) {
    std::vector<double> values(fields_ * batch.size());
    const matrix_view<double> table{values.data(), static_cast<std::int64_t>(fields_),
                                    std::ssize(batch)};
    std::vector<sweep_summary> summaries = fill(engine, batch, table);
    std::vector<sweep_result> results = read(table);
    for (std::size_t set = 0; set < summaries.size(); ++set) {
      results[set].top = std::move(summaries[set].top);
      results[set].profiles = std::move(summaries[set].profiles);
    }
    return results;
  }

  std::vector<sweep_result> read(matrix_view<const double> table) const {
    check_table(table, fields_, table.columns);
    if (table.device != host_memory) fail("copy the table to the host to read it");
    std::vector<sweep_result> results;
    results.reserve(table.columns);
    for (std::int64_t set = 0; set < table.columns; ++set) {
      sweep_record record;
      record.fields(setup_.family.traits, from_column{table, set});
      family::values best{{}, record.detail.model.alternative = grid_.alternative};
      std::copy_n(record.best, max_parameters, best.at);
      sweep_result& result =
          results.emplace_back(sweep_result{{setup_.family.key, setup_.family.named(best)},
                                            record.best_index,
                                            grid_.view.candidates,
                                            record.divergence,
                                            record.on_edge});
      result.measure = setup_.measure_on(record.detail.kind);
      result.sample_size = record.sample_size;
      if (record.detail.why) {
        result.why = fault_of(record.detail, setup_, "every candidate scores +inf");
        result.error = result.why.message();
      } else {
        result.best.truncate = options_.model.truncate;
        result.note = note_on(record.detail.kind, setup_.rules);
      }
    }
    return results;
  }

  bool follows_ridges = true;

 private:
  void check_outputs(const batch_reader& batch, matrix_view<double> table) const {
    check_table(table, fields_, batch.size());
    const std::int64_t candidates = grid_.view.candidates, room = std::ssize(options_.divergences);
    if (room > 0 && (room % candidates != 0 || room / candidates != batch.size())) {
      fail("the output holds {} divergences, but there are {} candidates for each of {} data sets",
           room, candidates, batch.size());
    }
    const footprint outputs[] = {{"the output", options_.divergences}, {"the table", table}};
    check_apart(outputs[0], outputs[1]);
    for (const footprint& output : outputs) {
      for (const axis_view& axis : grid_.view.axes)
        check_apart(output, {"an axis", std::span(axis.table, axis.table_size)});
      batch.check_apart_from(output);
    }
  }

  /// Whether a card that is slow in float64 may rule candidates out in float32 first.
  bool can_screen(bool only_likelihood, bool mostly_points) const {
    const family_traits& family = setup_.family.traits;
    const bool summarised =
        only_likelihood && family.likelihood_sums != family_traits::sums::by_candidate;
    const bool only_best =
        options_.divergences.empty() && options_.top == 0 && options_.profiles.empty();
    return only_best && !setup_.rules.truncated && !summarised &&
           (mostly_points || (!family.discrete() && family.has_simple_tail));
  }

  workload work_of(const batch_reader& batch, double cells, int device) const {
    const sum_sharing sharing(setup_.family.traits, setup_.only_likelihood(batch.kind(0)),
                              grid_.view, grid_.extents[0], static_cast<std::int64_t>(cells));
    const auto sets = static_cast<double>(batch.size());
    workload work = preparation(batch, cells, fields_, device);
    work.cpu_seconds += sets * (static_cast<double>(sharing.expected_sums()) *
                                    seconds_per_candidate(setup_.rules, batch.kind(0), cells) +
                                3e-9 * static_cast<double>(grid_.view.candidates));
    work.bytes_moved += grid_.host_bytes() + static_cast<double>(options_.divergences.size_bytes());
    work.float64 =
        is_paired(batch.kind(0)) || !can_screen(setup_.only_likelihood(batch.kind(0)),
                                                setup_.rules.makes_points_of(batch.kind(0)));
    return work;
  }

  void fill_by_formula(context& engine, const data_batch& data, double cells, int device,
                       matrix_view<double> table, sweep_summaries& summaries) const {
    const batch_reader batch(data);
    const double sums =
        static_cast<double>(batch.size()) * static_cast<double>(grid_.view.candidates);
    workload work = preparation(batch, cells, fields_, device);
    work.host_seconds = work.cpu_seconds;
    work.cpu_seconds += sums * seconds_per_candidate(setup_, batch.kind(0), cells);
    work.bytes_moved += grid_.host_bytes() + static_cast<double>(options_.divergences.size_bytes());
    run_formula(engine, setup_, work, [&](backend& chosen) {
      formula_session session(chosen, engine.options(), data, needs_of(batch, cells));
      sweep_formula(session, setup_, grid_, options_, ridge_axes(), table, summaries.start());
    });
  }

  memory_needs needs_of(const batch_reader& batch, double cells) const {
    const auto sets = static_cast<double>(batch.size());
    return {.fixed = grid_.host_bytes() + sum_sharing::bytes_for(grid_.view, batch.size()),
            .groups = sets * data_group::bytes_for(static_cast<std::int64_t>(batch.usual_size())),
            .terms = sets * cells * static_cast<double>(grid_.view.candidates)};
  }

  /// The parameters in which to descend from a best candidate. Along one axis alone its neighbours
  /// enclose the optimum.
  family::parameter_set ridge_axes() const {
    const family_traits& family = setup_.family.traits;
    family::parameter_set free;
    for (int i = 0; i < family.count; ++i) {
      const bool smooth = i != family.kinked && !family::is_given(family.parameters[i].role);
      if (smooth && grid_.extents[i].lower < grid_.extents[i].upper) free.add(i);
    }
    return follows_ridges && std::popcount(free.bits) > 1 ? free : family::parameter_set{};
  }

  void follow_ridges(stage_session& session, const sweep_job& job, swept_job& swept,
                     bool only_likelihood) const {
    swept.free = ridge_axes();
    if (swept.free.empty()) return;
    const int free = std::popcount(swept.free.bits);
    const std::int64_t sets = swept.data.size;
    const bool summarised = only_likelihood && setup_.family.traits.needs_only_moments();
    swept.descents = session.stages.reserve<descent>(scratch::descents, sets);
    session.stages.run(leave_best{swept}, sets, 1, 0);
    session.kernels.descend({job.scoring, job.data, swept.descents, sets, sets, free,
                             summarised ? 0 : job.data.most_points});
  }

  void sweep_groups(model_kernels& kernels, const batch_reader& batch, double cells,
                    matrix_view<double> table, running_summary* summaries) const {
    const std::int64_t candidates = grid_.view.candidates;
    stage_session session(kernels, needs_of(batch, cells));
    stage_runner& stages = session.stages;
    const bool keep = !options_.divergences.empty(),
               on_host = options_.divergences_device == host_memory;
    if (keep && !on_host) stages.check_own("the output", options_.divergences.data());
    const grid_view grid = grid_.brought_to(stages);

    for (std::int64_t first = 0; first < batch.size();) {
      if (first > 0) cpu::allow_cancelling();
      data_group group(session, batch, first, batch.size(), sizeof(descent),
                       setup_.rules.blind_to_order());
      const cell_job made = group.make_cells(setup_.rules, false);
      const sweep_job job{
          .scoring = {setup_.family.traits.code, setup_.measure, setup_.family.count(),
                      grid_.alternative},
          .data = made.cells,
          .grid = grid,
          .units = setup_.units(),
          .divergences = keep ? &options_.divergences[first * candidates] : nullptr,
          .divergences_on_host = on_host,
          .best = stages.reserve<best_candidate>(scratch::best, group.size()),
          .summaries = summaries != nullptr ? summaries + first : nullptr,
          .may_screen =
              !made.cells.paired && can_screen(group.only_likelihood(),
                                               made.cells.most_points > made.cells.most_intervals)};
      sum_sharing(setup_.family.traits, group.only_likelihood(), grid, grid_.extents[0],
                  made.cells.most_points)
          .sweep(kernels, job);
      swept_job swept{made, grid, grid_.alternative, {}, job.best};
      std::copy_n(grid_.extents, max_parameters, swept.extents);
      follow_ridges(session, job, swept, group.only_likelihood());
      session.fill(table, first, group.size(), [&](matrix_view<double> columns) {
        swept.table = columns;
        stages.run(conclude_sweep{swept}, group.size(), 1, 0);
      });
      first += group.size();
    }
  }

  model_setup setup_;
  bound_grid grid_;
  const sweep_options& options_;
  std::size_t fields_ = 0;
};

}  // namespace

std::vector<double> divergences_of(context& engine, const data_set& data, std::string_view family,
                                   const grid& grid, sweep_options options) {
  std::vector<double> values(count_candidates(grid, options.paired));
  options.divergences = values;
  sweep_plan plan(family, grid, options);
  plan.follows_ridges = false;
  const std::string error = plan.results_of(engine, std::span(&data, 1))[0].error;
  if (std::isnan(values[0])) throw invalid_input(error);
  return values;
}

std::vector<std::string> sweep_fields(std::string_view family, const grid& grid) {
  // Paired or not, the fields are the same; only the sizes of unpaired axes need not agree.
  kullback::grid names;
  for (const axis& values : grid) names.emplace_back(values.name(), std::vector{0.});
  return sweep_plan(family, names, {}).field_names();
}

std::vector<sweep_summary> sweep_into(context& context, const data_batch& batch,
                                      std::string_view family, const grid& grid,
                                      matrix_view<double> table, const sweep_options& options) {
  return sweep_plan(family, grid, options).fill(context, batch, table);
}

std::vector<sweep_result> read_sweeps(matrix_view<const double> table, std::string_view family,
                                      const grid& grid, const sweep_options& options) {
  return sweep_plan(family, grid, options).read(table);
}

std::vector<sweep_result> sweep(context& context, std::span<const data_set> batch,
                                std::string_view family, const grid& grid,
                                const sweep_options& options) {
  return sweep_plan(family, grid, options).results_of(context, batch);
}

sweep_result sweep(context& context, const data_set& data, std::string_view family,
                   const grid& grid, const sweep_options& options) {
  sweep_result result = std::move(sweep(context, std::span(&data, 1), family, grid, options)[0]);
  if (!result.error.empty()) throw invalid_input(result.why);
  return result;
}

}  // namespace kullback
