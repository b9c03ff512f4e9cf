#include "host/engine/models/cell_store.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"
#include "host/engine/measure_lookup.hpp"
#include "host/engine/models/binning.hpp"
#include "host/engine/models/cell_builder.hpp"
#include "host/engine/models/data_checks.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/measures/list.hpp"

namespace kullback {
namespace {

cell_store joined(std::vector<cell_store>& parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  cell_store whole;
  std::size_t sets = 0, points = 0, intervals = 0;
  for (const cell_store& part : parts) {
    sets += part.sets.size();
    points += part.points.size();
    intervals += part.intervals.size();
  }
  whole.sets.reserve(sets);
  whole.points.reserve(points);
  whole.intervals.reserve(intervals);
  for (cell_store& part : parts) {
    for (cell_set set : part.sets) {
      set.first_point += std::ssize(whole.points);
      set.first_interval += std::ssize(whole.intervals);
      whole.sets.push_back(set);
    }
    whole.facts.insert(whole.facts.end(), part.facts.begin(), part.facts.end());
    whole.points.insert(whole.points.end(), part.points.begin(), part.points.end());
    whole.intervals.insert(whole.intervals.end(), part.intervals.begin(), part.intervals.end());
    part = {};
  }
  return whole;
}

}  // namespace

model_setup::model_setup(std::string_view family_name, const model_options& chosen)
    : family(find_family(family_name)),
      options(chosen),
      measure(find_measure(chosen.measure)),
      units_per_nat(kullback::units_per_nat(chosen.base)),
      covered(model_range(family, chosen.truncate)) {
  std::array<std::string_view, measure::list::size> usable;
  auto* end = usable.begin();
  bool found = false;
  int index = 0;
  measure::list::for_each([&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) {
      *end++ = Measure::name;
      if (index == measure) {
        rule = Measure::cells;
        found = true;
      }
    }
    ++index;
  });
  if (!found) {
    fail("sweeps and fits do not take the measure {}: use one of {}", chosen.measure,
         fmt::join(usable.begin(), end, ", "));
  }
  if (chosen.bins && (*chosen.bins < 1 || *chosen.bins > most_bins))
    fail("bins must be from 1 to {}, not {}", most_bins, *chosen.bins);
  within_support = rule == measure::cell_rule::likelihood;
  moments_suffice = family.from_moments && !family.discrete() && !chosen.truncate;
}

cell_store make_cells(context& engine, source_group batch, const model_setup& setup,
                      std::span<std::string> errors) {
  const auto sets = std::ssize(batch);
  if (sets == 0) return {};
  // In a batch, a trip to the device for each data set would cost more than it saves.
  context* const device = sets == 1 ? &engine : nullptr;
  const cell_plan plan{
      setup, sets == 1 ? cpu::thread_count(engine.options()) : 1,
      setup.moments_suffice && engine.internals().choose({}).models->shares_sums()};
  const std::int64_t per_task = sets_per_task(size_of(batch[0]->data));
  std::vector<cell_store> parts((sets + per_task - 1) / per_task);
  cpu::parallel_runs(engine.options(), sets, per_task, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      data_source& source = *batch[i];
      try {
        source.prepare(device);
        check_outcomes(source.data, source.outcomes, setup.family, setup.options.truncate,
                       setup.within_support);
        append_cells(parts[first / per_task], source, i, plan);
      } catch (const invalid_input& error) {
        errors[i] = error.what();
      }
    }
  });
  return joined(parts);
}

}  // namespace kullback
