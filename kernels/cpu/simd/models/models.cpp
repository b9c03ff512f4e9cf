#include <algorithm>
#include <mutex>
#include <optional>

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/models/linear_grid.hpp"
#include "kernels/cpu/simd/models/scorer.hpp"
#include "kernels/cpu/tabulate.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int lanes = scores::lanes;
constexpr std::int64_t cell_visits_per_task = 1 << 17;

void sweep_block(const sweep_job& job, const scorer& score, std::int64_t set, std::int64_t first,
                 std::int64_t count, block_results& results) {
  const cell_set& data = job.data.sets[set];
  block_values storage[family::few_parameters], sum_storage;
  candidate_block theta{.count = count};
  for (int i = 0; i < job.scoring.parameters; ++i)
    theta.parameters[i] = values_of(job.grid.axes[i], first, count, storage[i]);

  const double* sums = sum_storage.at;
  if (!job.shared.known()) {
    score.sum(data, theta, sum_storage.at);
  } else if (job.shared.given == shared_sums::form::table) {
    sums = values_of(job.shared.table_of(set, job.grid.axes[0]), first, count, sum_storage);
  } else {
    for (std::int64_t at = 0; at < count; at += lanes)
      job.shared.series_at(set, scores::load(theta.parameters[0] + at)).store(sum_storage.at + at);
  }

  if (job.sums_only) {
    std::copy_n(sums, count, results.place(first));
  } else {
    results.record(first, count, score.finish(data, theta, sums, job.units, results.place(first)));
  }
}

/// Calls sweep_part(score, set, part, results) for each of the `parts` of each data set's grid.
template <class SweepPart>
void sweep_parts(const sweep_job& job, const context_options& options, std::int64_t parts,
                 std::int64_t cost_of_part, const SweepPart& sweep_part) {
  const std::int64_t items = job.data.size * parts;
  if (!job.sums_only) std::fill_n(job.best, job.data.size, best_candidate{});
  const std::int64_t per_task = std::max<std::int64_t>(1, cell_visits_per_task / cost_of_part);
  const scorer score(job.scoring, job.data, options, ceil_div(items, per_task));
  std::mutex best_lock;
  parallel_runs(score.outer(), items, per_task, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t item = first; item < end; ++item) {
      const std::int64_t set = item / parts;
      double* row =
          job.divergences != nullptr ? job.divergences + set * job.grid.candidates : nullptr;
      if (job.data.sets[set].cells() == 0) {
        if (row != nullptr && item % parts == 0)
          std::fill_n(row, job.grid.candidates, math::not_a_number);
        continue;
      }
      std::optional<summary_collector> collector;
      if (job.summaries != nullptr) collector.emplace(job.grid, job.summaries[set]);
      block_results results(row, collector ? &*collector : nullptr);
      sweep_part(score, set, item % parts, results);
      if (collector) collector->flush();
      if (job.sums_only) continue;
      const best_candidate best = results.best();
      std::unique_lock guard(best_lock, std::defer_lock);
      if (parts > 1) guard.lock();
      job.best[set].merge(best);
    }
  });
}

void run_to_end(descent& search, const scoring& scoring, const scorer& score,
                const cell_set& data) {
  const int width = descent::width(search.space.free);
  double storage[family::few_parameters][descent::widest + lanes], sums[descent::widest + lanes],
      results[descent::widest];
  candidate_block theta{.count = width};
  std::copy_n(storage, family::few_parameters, theta.parameters);
  while (!search.done()) {
    for (int index = 0; index < width; ++index) {
      const family::values asked = search.ask(index);
      for (int i = 0; i < scoring.parameters; ++i) storage[i][index] = asked[i];
    }
    for (int i = 0; i < scoring.parameters; ++i)
      scores(storage[i][width - 1]).store(storage[i] + width);
    score.sum(data, theta, sums);
    score.finish(data, theta, sums, {}, results);
    search.tell(results);
  }
}

/// What a data set costs, counted in points.
std::int64_t cost_of(std::int64_t points, std::int64_t intervals) {
  return 8 + points + 16 * intervals;
}

class cpu_models final : public model_kernels {
 public:
  explicit cpu_models(const context_options& options)
      : options_(options), stages_(make_host_stages(options, cpu::tabulate)) {}

  stage_runner& stages() override { return *stages_; }

  void sweep(const sweep_job& job) override {
    if (linear_grid::serves(job)) {
      const linear_grid grid(job);
      return sweep_parts(job, options_, grid.tiles(), 256 + grid.tile_size() / 2,
                         [&](const scorer&, std::int64_t set, std::int64_t tile,
                             block_results& results) { grid.sweep(set, tile, results); });
    }
    const std::int64_t candidates = job.grid.candidates;
    const std::int64_t cost =
        job.shared.known() ? 4 : cost_of(job.data.most_points, job.data.most_intervals);
    const std::int64_t stretch =
        std::min(candidates, lanes * ceil_div(cell_visits_per_task, cost * lanes));
    sweep_parts(
        job, options_, ceil_div(candidates, stretch), cost * std::max<std::int64_t>(stretch, lanes),
        [&](const scorer& score, std::int64_t set, std::int64_t part, block_results& results) {
          const std::int64_t end = std::min((part + 1) * stretch, candidates);
          for (std::int64_t at = part * stretch; at < end; at += block_size)
            sweep_block(job, score, set, at, std::min(block_size, end - at), results);
        });
  }

  void descend(const descent_job& job) override {
    std::vector<descent*> running;
    for (descent& search : std::span(job.descents, job.count)) {
      if (!search.done()) running.push_back(&search);
    }
    const std::int64_t count = std::ssize(running);
    cell_table data = job.data;
    data.most_points = job.points;
    const std::int64_t per_task =
        ceil_div(cell_visits_per_task, 128 * cost_of(data.most_points, data.most_intervals));
    const scorer score(job.scoring, data, options_, ceil_div(count, per_task));
    parallel_runs(score.outer(), count, per_task, [&](std::int64_t first, std::int64_t end) {
      for (descent* search : std::span(running).subspan(first, end - first))
        run_to_end(*search, job.scoring, score, data.sets[search->set]);
    });
  }

  std::unique_ptr<formula_scorer> prepare(const formula_job& job) override {
    return make_formula_scorer(job, options_);
  }

 private:
  const context_options& options_;
  std::unique_ptr<stage_runner> stages_;
};

}  // namespace

std::unique_ptr<model_kernels> make_model_kernels(const context_options& options) {
  return std::make_unique<cpu_models>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
