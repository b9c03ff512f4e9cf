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

KULLBACK_HD scorer::candidates load(const candidate_block& block, std::int64_t at, int parameters,
                                    bool alternative) {
  scorer::candidates theta;
  theta.alternative = alternative;
#pragma GCC unroll 16
  for (int i = 0; i < parameters; ++i) theta.at[i] = scores::load(block.parameters[i] + at);
  return theta;
}

template <class Family>
double finish_block(const scoring& scoring, const cell_set& set, const candidate_block& block,
                    const double* sums, measure::cell_units units, double* __restrict results) {
  scores least = math::infinity;
  for (std::int64_t at = 0; at < block.count; at += scores::lanes) {
    const scorer::candidates theta =
        load(block, at, Family::parameters.size(), scoring.alternative);
    const scores result =
        units(finish_cells<Family>(scoring.measure, set, theta, scores::load(sums + at)));
    store_within(result, results + at, block.count - at);
    least = min(least, result);
  }
  return least_of(least);
}

}  // namespace

scorer::scorer(const scoring& scoring, const cell_table& data, const context_options& options,
               std::int64_t jobs)
    : scoring_(scoring), data_(data), outer_(options), inner_{.threads = 1} {
  family::list::visit(scoring.family, [&]<class Family>(Family) {
    sum_ = [](int measure, const cell_set& set, const cell_run& run, const candidates& theta) {
      return sum_cells<Family>(measure, set, run, theta);
    };
    finish_ = finish_block<Family>;
    sums_each_outcome_ =
        Family::parameters[0].role == family::role::trials && family::has_own_walk<Family>;
  });
  if (const int threads = thread_count(options);
      jobs < 2 * threads &&
      data.most_points + data.most_intervals > jobs * runs_per_task * cells_per_run) {
    inner_.threads = threads;
    outer_.threads = 1;
  }
}

void scorer::sum(const cell_set& set, const candidate_block& block, double* sums) const {
  for (std::int64_t at = 0; at < block.count; at += scores::lanes) {
    sum_vector(set, load(block, at, scoring_.parameters, scoring_.alternative)).store(sums + at);
  }
}

scores scorer::sum_vector(const cell_set& set, const candidates& theta) const {
  const std::int64_t runs = ceil_div(set.cells(), cells_per_run);
  if (set.intervals > (sums_each_outcome_ ? 0 : 256)) allow_cancelling();
  if (runs == 1) return sum_(scoring_.measure, set, run_of(data_, set, 0, 1), theta);

  const std::int64_t tasks = ceil_div(runs, runs_per_task);
  std::vector<scores> parts(tasks);
  parallel_for(inner_, tasks, [&](std::int64_t task, int) {
    scores part = 0;
    for (std::int64_t run = task * runs_per_task; run < std::min(runs, (task + 1) * runs_per_task);
         ++run) {
      part += sum_(scoring_.measure, set, run_of(data_, set, run, runs), theta);
    }
    parts[task] = part;
  });
  scores total = 0;
  for (const scores part : parts) total += part;
  return total;
}

}  // namespace kullback::cpu::KULLBACK_ISA
