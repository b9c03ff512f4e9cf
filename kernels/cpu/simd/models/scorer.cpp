#include "kernels/cpu/simd/models/scorer.hpp"

#include <vector>

#include "kernels/cpu/threads.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

// Runs are summed apart and then in order, which bounds rounding and lets threads share them.
constexpr std::int64_t cells_per_run = 2048;
constexpr std::int64_t runs_per_task = 4;

}  // namespace

scorer::scorer(const scoring& scoring, const cell_table& data, const context_options& options,
               std::int64_t jobs)
    : measure_(scoring.measure), data_(data), outer_(options), inner_{.threads = 1} {
  family::list::visit(scoring.family, [&]<class Family>(Family) {
    sum_ = [](int measure, const cell_set& set, const cell_run& run, const candidates& theta) {
      return sum_cells<Family, false>(measure, set, run, theta);
    };
    finish_ = [](int measure, const cell_set& set, const candidates& theta, scores sum) {
      return finish_cells<Family>(measure, set, theta, sum);
    };
  });
  const auto cells = std::ssize(data.points) + std::ssize(data.intervals);
  if (const int threads = thread_count(options);
      jobs < 2 * threads && cells > std::ssize(data.sets) * jobs * runs_per_task * cells_per_run) {
    inner_.threads = threads;
    outer_.threads = 1;
  }
}

scorer::scores scorer::sum(const cell_set& set, const candidates& theta) const {
  const std::int64_t runs = (set.cells() + cells_per_run - 1) / cells_per_run;
  if (runs == 1) return sum_(measure_, set, run_of(data_, set, 0, 1), theta);

  const std::int64_t tasks = (runs + runs_per_task - 1) / runs_per_task;
  std::vector<scores> parts(tasks);
  parallel_for(inner_, tasks, [&](std::int64_t task, int) {
    scores part = 0;
    for (std::int64_t run = task * runs_per_task; run < std::min(runs, (task + 1) * runs_per_task);
         ++run) {
      part += sum_(measure_, set, run_of(data_, set, run, runs), theta);
    }
    parts[task] = part;
  });
  scores total = 0;
  for (const scores part : parts) total += part;
  return total;
}

}  // namespace kullback::cpu::KULLBACK_ISA
