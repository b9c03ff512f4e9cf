#include "host/engine/fitting/groups.hpp"

#include <algorithm>

#include "host/engine/context_state.hpp"
#include "host/engine/fitting/search.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

bool is_sample(const data_set& data) {
  return std::holds_alternative<observations>(data) || std::holds_alternative<counts>(data);
}

void in_turn(context& engine, std::span<const data_set> batch, std::size_t first, std::size_t end,
             const group_work& work) {
  for (std::size_t size = 0; first < end; first += size) {
    size = 1;
    while (size < std::min(sets_per_group, end - first) &&
           is_sample(batch[first + size]) == is_sample(batch[first]))
      ++size;
    work(engine, first, size);
  }
}

/// Roughly, and from the first data set alone.
workload searches_of(std::span<const data_set> batch, const fit_setup& setup) {
  constexpr std::int64_t usual_cells = 256;
  constexpr double many_starts = 20;
  const std::int64_t cells = std::min(size_of(batch[0]), usual_cells);
  const bool points = is_sample(batch[0]) && setup.rule == measure::cell_rule::likelihood;
  const bool one_start = points && setup.family.optimum != family::optimum_kind::several;
  const double searches = static_cast<double>(batch.size()) * (one_start ? 1 : many_starts);
  const std::int64_t visited = one_start && setup.family.from_moments ? 0 : cells;
  return {searches * (points ? seconds_to_descend(setup.estimated, visited, 0)
                             : seconds_to_descend(setup.estimated, 0, visited)),
          searches * 2 * sizeof(descent)};
}

}  // namespace

void for_each_group(context& engine, std::span<const data_set> batch, const fit_setup& setup,
                    const group_work& work) {
  const std::int64_t sets = std::ssize(batch);
  const std::int64_t most_per_task = sets == 1 ? 0 : sets / 4 / cpu::thread_count(engine.options());
  if (most_per_task == 0 || engine.internals().choose(searches_of(batch, setup)).name != "cpu")
    return in_turn(engine, batch, 0, sets, work);

  const std::int64_t per_task = std::min(sets_per_task(size_of(batch[0])), most_per_task);
  cpu::parallel_runs(engine.options(), sets, per_task, [&](std::int64_t first, std::int64_t end) {
    context own("cpu", {.threads = 1});
    in_turn(own, batch, first, end, work);
  });
}

}  // namespace kullback
