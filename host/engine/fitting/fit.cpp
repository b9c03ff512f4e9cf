#include "host/engine/fitting/fit.hpp"

#include <algorithm>

#include "host/engine/fail.hpp"
#include "host/engine/fitting/estimates.hpp"
#include "host/engine/fitting/groups.hpp"
#include "host/engine/fitting/inference.hpp"
#include "host/engine/fitting/search.hpp"
#include "host/engine/fitting/starts.hpp"
#include "host/engine/models/impossible.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

constexpr std::string_view collapse = "each optimum with two components collapses onto a point";
constexpr std::string_view spike =
    "the likelihood has no maximum: it grows without bound as the model closes on one observed "
    "value. Fix its shape or scale, or bin the data";

/// Why a data set cannot be fitted although it has cells, or nothing.
std::string objection(const cell_store& store, std::size_t index, const fit_setup& setup) {
  const cell_set& set = store.sets[index];
  if (store.facts[index].occupied == 1 &&
      (setup.estimated > 1 || (setup.estimated > 0 && !setup.family.discrete()))) {
    return fmt::format(
        "all the data is equal, or in one bin: constant data gives {} no finite optimum",
        setup.family.name);
  }
  if (!setup.family.has_trials()) return {};
  double largest = set.points > 0 ? store.points_of(set).back().at.x : 0;
  for (const interval& cell : store.intervals_of(set)) {
    if (set.tail_start == 0 || cell.lower.x < set.tail_start)
      largest = std::max(largest, cell.lower.x);
  }
  if (largest <= *setup.fixed[0]) return {};
  return fmt::format("outcome {} is impossible: the support of {} ends at n = {}", largest,
                     setup.family.name, *setup.fixed[0]);
}

void drop_unfittable(cell_store& store, const fit_setup& setup, std::span<std::string> errors) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < store.sets.size(); ++i) {
    std::string& error = errors[store.facts[i].source];
    error = objection(store, i, setup);
    if (!error.empty()) continue;
    store.sets[kept] = store.sets[i];
    store.facts[kept++] = store.facts[i];
  }
  store.sets.resize(kept);
  store.facts.resize(kept);
}

fit_result read_fit(const minimum_search& search, const cell_store& store, std::int64_t index,
                    const data_source& source, const fit_setup& setup) {
  const cell_set& set = store.sets[index];
  const descent* found = search.best(index);
  if (found == nullptr) {
    return {.family = setup.family.name,
            .message = std::string(setup.family.core != nullptr ? spike : collapse)};
  }
  if (found->value == math::infinity) {
    return {.family = setup.family.name,
            .message = "no parameters fit: " +
                       why_infinite(store, set, setup.family, found->space(found->position))};
  }
  const set_facts& facts = store.facts[index];
  const bool inferable = setup.rule == measure::cell_rule::likelihood && facts.sample_size > 0;
  fit_result result = read_estimates(*found, store, setup, search.centre(index),
                                     inferable ? facts.sample_size : math::not_a_number);
  result.note = facts.note;
  result.sample_size = facts.sample_size;
  if (!set.estimated) result.divergence = std::max(result.divergence, 0.);
  if (inferable) add_inference(result, source, set, setup);
  return result;
}

/// Replaces each of the chosen fits that is no better than the family's limit by that limit.
void try_limit(context& engine, source_group group, std::span<const std::int64_t> chosen,
               const fit_setup& setup, const fit_options& options, std::span<fit_result> results) {
  if (chosen.empty()) return;
  std::vector<data_source*> batch;
  batch.reserve(chosen.size());
  for (const std::int64_t source : chosen) batch.push_back(group[source]);
  const std::string_view simpler = setup.family.nested.family;
  const int extra = setup.family.count() - find_family(simpler).count();
  std::vector<fit_result> limits(batch.size());
  fit_group(engine, batch, fit_setup(simpler, options), options, limits);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    fit_result &limit = limits[i], &own = results[chosen[i]];
    if (limit.status == fit_status::failed ||
        own.divergence < limit.divergence - 1e-11 * setup.units_per_nat)
      continue;
    const bool collapsed = own.status == fit_status::failed;
    if (collapsed && setup.family.core != nullptr) continue;
    restate_as_limit(limit, setup,
                     collapsed ? fmt::format("{}, so the best fit is a {}", collapse, simpler)
                               : std::string(setup.family.nested.meaning));
    charge_parameters(limit, extra);
    own = std::move(limit);
  }
}

/// The places of the fits that the family's limit might beat.
std::vector<std::int64_t> doubtful_fits(const cell_store& store, std::int64_t sets,
                                        const fit_setup& setup,
                                        std::span<const fit_result> results) {
  std::vector<std::int64_t> doubtful;
  for (std::int64_t set = 0; set < sets; ++set) {
    const std::int64_t source = store.facts[set].source;
    if (results[source].status != fit_status::converged || !has_one_minimum(setup, store.sets[set]))
      doubtful.push_back(source);
  }
  return doubtful;
}

}  // namespace

void fit_group(context& engine, source_group group, const fit_setup& setup,
               const fit_options& options, std::span<fit_result> results) {
  std::vector<std::string> errors(group.size());
  cell_store store = make_cells(engine, group, setup, errors);
  drop_unfittable(store, setup, errors);
  for (std::size_t i = 0; i < group.size(); ++i) {
    results[i].family = setup.family.name;
    results[i].message = std::move(errors[i]);
  }

  const std::int64_t sets = std::ssize(store.sets),
                     per_task = sets == 0 ? 1 : sets_per_task(store.sets[0].cells());
  const minimum_search search(engine, setup, store);
  cpu::parallel_runs(engine.options(), sets, per_task, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t set = first; set < end; ++set) {
      const std::int64_t source = store.facts[set].source;
      try {
        results[source] = read_fit(search, store, set, *group[source], setup);
      } catch (const invalid_input& error) {
        results[source].message = error.what();
      }
    }
  });

  if (setup.family.from_nested != nullptr && !setup.constrained)
    try_limit(engine, group, doubtful_fits(store, sets, setup, results), setup, options, results);
  for (fit_result& result : results) {
    if (result.status != fit_status::failed) continue;
    result.parameters = result.standard_errors = result.lower = result.upper =
        setup.family.unknown(setup.report_alternative);
  }
}

std::vector<fit_result> fit(context& context, std::span<const data_set> batch,
                            std::string_view family, const fit_options& options) {
  const cpu::cancellation_scope cancellable(context.options());
  const fit_setup setup(family, options);
  std::vector<fit_result> results(batch.size());
  for_each_group(context, batch, setup,
                 [&](kullback::context& engine, std::size_t first, std::size_t size) {
                   fit_group(engine, source_list(batch.subspan(first, size)), setup, options,
                             std::span(results).subspan(first, size));
                 });
  return results;
}

fit_result fit(context& context, const data_set& data, std::string_view family,
               const fit_options& options) {
  fit_result result = std::move(fit(context, std::span(&data, 1), family, options)[0]);
  if (result.status == fit_status::failed) throw invalid_input(result.message);
  return result;
}

}  // namespace kullback
