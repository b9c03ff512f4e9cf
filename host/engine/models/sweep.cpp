#include "kullback/sweep.hpp"

#include <algorithm>

#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"
#include "host/engine/models/bound_grid.hpp"
#include "host/engine/models/cell_store.hpp"
#include "host/engine/models/impossible.hpp"
#include "host/engine/models/sharing.hpp"
#include "host/engine/overlap.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

/// Moves the rows that were written side by side to their data sets' places.
void spread_rows(const cell_store& store, std::int64_t rows, std::int64_t width,
                 double* divergences) {
  std::int64_t set = std::ssize(store.sets) - 1;
  for (std::int64_t row = rows - 1; row > set; --row) {
    if (set >= 0 && store.facts[set].source == row) {
      std::copy_n(divergences + width * set--, width, divergences + width * row);
    } else {
      std::fill_n(divergences + width * row, width, math::not_a_number);
    }
  }
}

std::vector<best_candidate> score_all(context& engine, const model_setup& setup,
                                      const bound_grid& grid, const cell_store& store,
                                      double* divergences) {
  std::vector<best_candidate> best(store.sets.size());
  if (best.empty()) return best;
  const sweep_job job{.scoring = setup.scoring(grid.alternative),
                      .data = store.table(),
                      .grid = grid.view,
                      .units_per_nat = setup.units_per_nat,
                      .divergences = divergences,
                      .best = best};
  const sum_sharing sharing(setup.family, job, grid.extent(0));
  const double scores =
      static_cast<double>(best.size()) * static_cast<double>(grid.view.candidates);
  const workload work{
      static_cast<double>(sharing.expected_sums()) *
              seconds_per_candidate(std::ssize(store.points), std::ssize(store.intervals)) +
          3e-9 * scores,
      static_cast<double>(job.data.points.size_bytes() + job.data.intervals.size_bytes()) +
          (divergences != nullptr ? 8 * scores : 0)};
  sharing.sweep(*engine.internals().choose(work).models);
  return best;
}

void check_inputs_apart(const footprint& output, const grid_view& grid,
                        std::span<const data_set> batch) {
  for (const axis_view& axis : grid.axes)
    check_apart(output, {"an axis", std::span(axis.table, axis.table_size)});
  for (const data_set& data : batch) {
    for (const std::span<const double> array : arrays_of(data))
      check_apart(output, {"the data", array});
  }
}

}  // namespace

std::vector<sweep_result> sweep(context& context, std::span<const data_set> batch,
                                std::string_view family, const grid& grid,
                                const sweep_options& options) {
  const cpu::cancellation_scope cancellable(context.options());
  const model_setup setup(family, options.model);
  const bound_grid bound(setup.family, grid, options.paired);
  const std::int64_t candidates = bound.view.candidates;
  const bool keep = !options.divergences.empty();
  if (keep && (options.divergences.size() % candidates != 0 ||
               options.divergences.size() / candidates != batch.size())) {
    fail("the output holds {} divergences, but there are {} candidates for each of {} data sets",
         options.divergences.size(), candidates, batch.size());
  }
  if (keep) check_inputs_apart({"the output", options.divergences}, bound.view, batch);

  std::vector<sweep_result> results(
      batch.size(), {.best = {setup.family.name, setup.family.unknown(bound.alternative)},
                     .candidates = candidates,
                     .divergence = math::not_a_number});
  for (std::size_t first = 0; first < batch.size(); first += sets_per_group) {
    const auto group = batch.subspan(first, std::min(sets_per_group, batch.size() - first));
    std::vector<std::string> errors(group.size());
    const cell_store store = make_cells(context, source_list(group), setup, errors);
    double* divergences = keep ? &options.divergences[first * candidates] : nullptr;
    const std::vector<best_candidate> best = score_all(context, setup, bound, store, divergences);
    if (keep) spread_rows(store, std::ssize(group), candidates, divergences);

    for (std::size_t set = 0; set < best.size(); ++set) {
      const set_facts& facts = store.facts[set];
      if (best[set].divergence == math::infinity) {
        errors[facts.source] =
            "every candidate scores +inf: " +
            why_infinite(store, store.sets[set], setup.family, bound[candidates - 1]);
        continue;
      }
      const std::int64_t index = best[set].index;
      results[first + facts.source] = {
          {setup.family.name, setup.family.named(bound[index]), options.model.truncate},
          index,
          candidates,
          best[set].divergence,
          bound.on_edge(index),
          facts.note};
    }
    for (std::size_t i = 0; i < group.size(); ++i) results[first + i].error = std::move(errors[i]);
  }
  return results;
}

sweep_result sweep(context& context, const data_set& data, std::string_view family,
                   const grid& grid, const sweep_options& options) {
  sweep_result result = std::move(sweep(context, std::span(&data, 1), family, grid, options)[0]);
  if (!result.error.empty()) throw invalid_input(result.error);
  return result;
}

}  // namespace kullback
