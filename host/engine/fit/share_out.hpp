#pragma once

#include <cmath>

#include "host/engine/context_state.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {

/// Calls fit(back end, its options, first, end) for ranges of the data sets. A CPU fits small
/// groups, each on one thread and in its cache.
template <class Fit>
void share_out(context& engine, backend& chosen, std::int64_t sets, double usual_size,
               std::int64_t values_per_task, const Fit& fit) {
  const int threads = sets == 1 ? 1 : cpu::thread_count(engine.options());
  if (chosen.name != "cpu" || sets < 4 * threads) return fit(chosen, engine.options(), 0, sets);
  const auto per_task = std::min(1 + values_per_task / (16 + std::llround(usual_size)),
                                 static_cast<long long>(sets / 4 / threads));
  std::vector<std::optional<context>> workers(threads);
  cpu::parallel_for(engine.options(), ceil_div(sets, per_task), [&](std::int64_t task, int worker) {
    std::optional<context>& own = workers[worker];
    if (!own) own.emplace("cpu", context_options{.threads = 1});
    fit(own->internals().choose({}), own->options(), task * per_task,
        std::min<std::int64_t>((task + 1) * per_task, sets));
  });
}

}  // namespace kullback
