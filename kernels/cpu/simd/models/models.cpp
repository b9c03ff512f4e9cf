#include <algorithm>
#include <mutex>

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/models/scorer.hpp"
#include "kernels/cpu/tabulate.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/descent.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using scores = scorer::scores;
constexpr int lanes = scores::lanes;
constexpr std::int64_t block = 512;  // Candidates whose parameters are laid out at once.
constexpr std::int64_t cell_visits_per_task = 1 << 17;

constexpr std::int64_t pieces(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

/// Writes an axis' value for `count` candidates, then repeats the last to fill a vector.
void lay_out(const axis_view& axis, std::int64_t first, std::int64_t count, double* out) {
  std::int64_t index = axis.index_of(first);
  const bool constant = axis.size == 1 || axis.stride > 1;
  std::int64_t left = axis.size == 1 ? count
                      : constant     ? axis.stride - first % axis.stride
                                     : axis.size - index;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t run = std::min(left, count - done);
    if (constant) {
      const scores value = axis[index];
      for (std::int64_t i = 0; i < run; i += lanes) value.store(out + done + i);
    } else if (axis.is_list()) {
      std::copy_n(axis.table + index, run, out + done);
    } else if (axis.table_size == 0) {
      for (std::int64_t i = 0; i < run; i += lanes)
        axis.stepped(scores::iota() + (index + i)).store(out + done + i);
    } else {
      for (std::int64_t i = 0; i < run; ++i) out[done + i] = axis[index + i];
    }
    done += run;
    index = constant && index + 1 < axis.size ? index + 1 : 0;
    left = constant ? axis.stride : axis.size;
  }
  scores(out[count - 1]).store(out + count);
}

/// The values for a block: in place where a list holds them in whole vectors, else in `storage`.
const double* values_of(const axis_view& axis, std::int64_t first, std::int64_t count,
                        double* storage) {
  const std::int64_t index = axis.index_of(first);
  if (axis.is_list() && axis.stride == 1 && count % lanes == 0 && index + count <= axis.size)
    return axis.table + index;
  lay_out(axis, first, count, storage);
  return storage;
}

void sweep_block(const sweep_job& job, const scorer& score, std::int64_t set, std::int64_t first,
                 std::int64_t count, best_candidate& best) {
  const cell_set& data = job.data.sets[set];
  alignas(64) double storage[max_parameters][block + lanes], results[block + lanes];
  candidate_block theta{.count = count};
  for (int i = 0; i < job.scoring.parameters; ++i)
    theta.parameters[i] = values_of(job.grid.axes[i], first, count, storage[i]);
  if (job.shared_sums.empty()) {
    score.sum(data, theta, results);
  } else {
    lay_out(job.shared_axis(set), first, count, results);
  }
  if (!job.sums_only) {
    const double least = score.finish(data, theta, job.units_per_nat, results);
    if (least < best.divergence)
      best = {least, first + (std::find(results, results + count, least) - results)};
  }
  if (job.divergences != nullptr)
    std::copy_n(results, count, job.divergences + set * job.grid.candidates + first);
}

void run_to_end(descent& search, const scoring& scoring, const scorer& score,
                const cell_set& data) {
  const int width = descent::width(search.space.free);
  double storage[max_parameters][descent::widest + lanes], results[descent::widest + lanes];
  candidate_block theta{.count = width};
  std::copy_n(storage, max_parameters, theta.parameters);
  while (!search.done()) {
    for (int index = 0; index < width; ++index) {
      const family::values asked = search.ask(index);
      for (int i = 0; i < scoring.parameters; ++i) storage[i][index] = asked[i];
    }
    for (int i = 0; i < scoring.parameters; ++i)
      scores(storage[i][width - 1]).store(storage[i] + width);
    score.sum(data, theta, results);
    score.finish(data, theta, 1, results);
    search.tell(results);
  }
}

/// What a data set costs, counted in points.
std::int64_t mean_cost(const cell_table& data) {
  return 8 + (std::ssize(data.points) + 16 * std::ssize(data.intervals)) / std::ssize(data.sets);
}

class cpu_models final : public model_kernels {
 public:
  explicit cpu_models(const context_options& options) : options_(options) {}

  tabulation tabulate(std::span<const double> observations) override {
    return cpu::tabulate(observations, thread_count(options_));
  }

  void sweep(const sweep_job& job) override {
    const std::int64_t sets = std::ssize(job.data.sets), candidates = job.grid.candidates;
    const std::int64_t cost = job.shared_sums.empty() ? mean_cost(job.data) : 8;
    // A task is a stretch of one data set's candidates, or all those of several.
    const std::int64_t stretch = lanes * pieces(cell_visits_per_task, cost * lanes);
    const std::int64_t stretches = pieces(candidates, stretch);
    const std::int64_t sets_per_task = std::max<std::int64_t>(1, stretch / candidates);
    const std::int64_t tasks = pieces(sets, sets_per_task) * stretches;

    const scorer score(job.scoring, job.data, options_, tasks);
    std::mutex best_lock;
    parallel_for(score.outer(), tasks, [&](std::int64_t task, int) {
      const std::int64_t first_set = task / stretches * sets_per_task;
      const std::int64_t first = task % stretches * stretch,
                         end = std::min(first + stretch, candidates);
      for (std::int64_t set = first_set; set < std::min(first_set + sets_per_task, sets); ++set) {
        best_candidate best;
        for (std::int64_t at = first; at < end; at += block) {
          sweep_block(job, score, set, at, std::min(block, end - at), best);
        }
        if (job.sums_only) continue;
        std::unique_lock guard(best_lock, std::defer_lock);
        if (stretches > 1) guard.lock();
        job.best[set].merge(best);
      }
    });
  }

  void descend(const scoring& scoring, const cell_table& data,
               std::span<descent> descents) override {
    const std::int64_t count = std::ssize(descents);
    const std::int64_t per_task = pieces(cell_visits_per_task, 128 * mean_cost(data));
    const scorer score(scoring, data, options_, pieces(count, per_task));
    parallel_for(score.outer(), pieces(count, per_task), [&](std::int64_t task, int) {
      for (std::int64_t i = task * per_task; i < std::min((task + 1) * per_task, count); ++i) {
        run_to_end(descents[i], scoring, score, data.sets[descents[i].set]);
      }
    });
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<model_kernels> make_model_kernels(const context_options& options) {
  return std::make_unique<cpu_models>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
