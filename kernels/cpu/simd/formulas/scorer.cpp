#include <mutex>
#include <numeric>

#include "kernels/cpu/simd/formulas/block_scorer.hpp"
#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/interface/summary.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int capacity = block_scorer::capacity;
constexpr std::int64_t cells_worth_sharing = 1 << 14, cell_visits_per_task = 1 << 17;

/// A grid's candidates in the order that recomputes least: the axis that the dearest steps depend
/// on changes most slowly.
class visiting_order {
 public:
  visiting_order(const grid_view& grid, const formula::program& compiled,
                 const formula::routine& hot)
      : grid_(grid), count_(compiled.parameters()) {
    double product = 1;
    for (int i = 0; i < count_; ++i) product *= static_cast<double>(grid.axes[i].size);
    is_product_ = product == static_cast<double>(grid.candidates);
    std::iota(fastest_first_, fastest_first_ + count_, 0);
    std::ranges::sort(fastest_first_, fastest_first_ + count_, {}, [&](int i) {
      const int cost = (compiled.stated.support.discrete ? compiled.density.cost(1U << i) : 0) +
                       hot.cost(1U << i);
      return std::pair(cost, grid.axes[i].stride);
    });
  }

  /// Writes the candidates at some places, and their indices in the grid.
  void list(std::int64_t first, int count, family::values* candidates,
            std::int64_t* indices) const {
    if (!is_product_) {
      for (int at = 0; at < count; ++at) {
        indices[at] = first + at;
        for (int i = 0; i < count_; ++i)
          candidates[at].at[i] = grid_.axes[i][grid_.axes[i].size == 1 ? 0 : first + at];
      }
      return;
    }
    std::int64_t digits[max_parameters], index = 0;
    family::values theta{};
    for (const int i : std::span(fastest_first_, count_)) {
      const axis_view& axis = grid_.axes[i];
      digits[i] = first % axis.size;
      first /= axis.size;
      index += digits[i] * axis.stride;
      theta.at[i] = axis[digits[i]];
    }
    for (int at = 0; at < count; ++at) {
      candidates[at] = theta;
      indices[at] = index;
      for (const int i : std::span(fastest_first_, count_)) {
        const axis_view& axis = grid_.axes[i];
        const bool carries = ++digits[i] == axis.size;
        index += (carries ? 1 - axis.size : 1) * axis.stride;
        theta.at[i] = axis[digits[i] = carries ? 0 : digits[i]];
        if (!carries) break;
      }
    }
  }

 private:
  const grid_view& grid_;
  int count_, fastest_first_[max_parameters];
  bool is_product_;
};

class cpu_formula_scorer final : public formula_scorer {
 public:
  cpu_formula_scorer(const formula_job& job, const context_options& options)
      : job_(job), options_(options), workers_(thread_count(options)) {
    for (std::int64_t set = 0; set < job.data.size; ++set)
      plans_.push_back(formula::plan_for(job.data, set, job.covered, job.measure,
                                         job.program.stated.support.discrete));
  }

  void sweep(const sweep_job& job) override {
    const std::int64_t sets = job_.data.size, candidates = job.grid.candidates;
    std::fill_n(job.best, sets, best_candidate{});
    const auto guide = std::ranges::find_if(plans_, &formula::set_plan::has_cells);
    for (std::int64_t set = 0; job.divergences != nullptr && set < sets; ++set) {
      if (!plans_[set].has_cells)
        std::fill_n(job.divergences + set * candidates, candidates, math::not_a_number);
    }
    if (guide == plans_.end()) return;

    // The data sets of a task share its candidates' totals.
    constexpr std::int64_t sets_per_task = 64;
    const visiting_order order(
        job.grid, job_.program,
        formula::hot_routine(job_.program, job_.measure, guide->points >= guide->intervals));
    const std::int64_t blocks = ceil_div(candidates, capacity),
                       bands = ceil_div(sets, sets_per_task);
    std::mutex best_lock;
    share_out(blocks * bands,
              std::min<std::int64_t>(candidates, capacity) * std::min(sets, sets_per_task),
              [&](std::int64_t item, block_scorer& own) {
                const std::int64_t first = item % blocks * capacity,
                                   first_set = item / blocks * sets_per_task;
                const auto count =
                    static_cast<int>(std::min<std::int64_t>(capacity, candidates - first));
                family::values thetas[capacity];
                std::int64_t indices[capacity];
                order.list(first, count, thetas, indices);
                own.load(std::span(thetas, count), *guide, formula::most_panels, sets > 1);
                for (std::int64_t set = first_set; set < std::min(sets, first_set + sets_per_task);
                     ++set) {
                  if (!plans_[set].has_cells) continue;
                  double scores[capacity];
                  score_block(own, std::span(thetas, count), formula::most_panels, plans_[set],
                              false, scores);
                  best_candidate best;
                  for (int at = 0; at < count; ++at) {
                    best.merge({scores[at] = job.units(scores[at]), indices[at]});
                    if (job.divergences != nullptr)
                      job.divergences[set * candidates + indices[at]] = scores[at];
                  }
                  if (job.summaries != nullptr) {
                    summary_collector collector(job.grid, job.summaries[set]);
                    collector.add(std::span(indices, count), scores, best.divergence);
                    collector.flush();
                  }
                  const std::lock_guard guard(best_lock);
                  job.best[set].merge(best);
                }
              });
  }

  void score(const trial_list& trials, double* scores) override {
    starts_.clear();
    for (std::int64_t at = 0; at < std::ssize(trials.sets); ++at) {
      if (at == 0 || trials.sets[at] != trials.sets[at - 1] || at - starts_.back() == capacity)
        starts_.push_back(at);
    }
    starts_.push_back(std::ssize(trials.sets));
    const std::int64_t blocks = std::ssize(starts_) - 1;
    if (blocks == 0) return;
    share_out(blocks, starts_.back() / blocks, [&](std::int64_t block, block_scorer& own) {
      const std::int64_t first = starts_[block];
      const auto thetas = std::span(trials.candidates).subspan(first, starts_[block + 1] - first);
      const formula::set_plan& plan = plans_[trials.sets[first]];
      own.load(thetas, plan, trials.most_panels, false);
      score_block(own, thetas, trials.most_panels, plan, true, scores + first);
    });
  }

 private:
  block_scorer& worker(int index) {
    if (!workers_[index]) workers_[index] = std::make_unique<block_scorer>(job_);
    return *workers_[index];
  }

  /// Calls body(item, a scorer) for items of so many sums each. If they are too few for the
  /// threads, `score_block` shares out the cells instead, which gives the same bits.
  template <class Body>
  void share_out(std::int64_t items, std::int64_t sums, const Body& body) {
    const std::int64_t cells = job_.data.most_points + 4 * job_.data.most_intervals;
    shares_cells_ = items < 2 * std::ssize(workers_) && workers_.size() > 1 &&
                    cells > items * cells_worth_sharing;
    if (shares_cells_) {
      if (!leader_) leader_ = std::make_unique<block_scorer>(job_);
      for (std::int64_t item = 0; item < items; ++item) body(item, *leader_);
      return;
    }
    const std::int64_t per_task = ceil_div(cell_visits_per_task, sums * (100 + cells));
    parallel_for(options_, ceil_div(items, per_task), [&](std::int64_t task, int index) {
      for (std::int64_t item = task * per_task; item < std::min(items, (task + 1) * per_task);
           ++item)
        body(item, worker(index));
    });
  }

  void score_block(block_scorer& own, std::span<const family::values> thetas, int budget,
                   const formula::set_plan& plan, bool add_rounding, double* scores) {
    const std::int64_t runs = own.runs_of(plan), count = std::ssize(thetas);
    if (runs <= 1) {
      own.sum(plan, 0, scores);
    } else {
      std::vector<double> parts(runs * count);
      if (shares_cells_) {
        parallel_for(options_, runs, [&](std::int64_t run, int index) {
          worker(index).load_like(own, thetas, plan, budget);
          worker(index).sum(plan, run, &parts[run * count]);
        });
      }
      std::fill_n(scores, count, 0);
      for (std::int64_t run = 0; run < runs; ++run) {
        if (!shares_cells_) own.sum(plan, run, &parts[run * count]);
        for (std::int64_t at = 0; at < count; ++at) scores[at] += parts[run * count + at];
      }
    }
    own.finish(plan, add_rounding, scores);
  }

  const formula_job job_;
  const context_options& options_;
  std::vector<formula::set_plan> plans_;
  std::vector<std::unique_ptr<block_scorer>> workers_;
  std::unique_ptr<block_scorer> leader_;
  std::vector<std::int64_t> starts_;
  bool shares_cells_ = false;
};

}  // namespace

std::unique_ptr<formula_scorer> make_formula_scorer(const formula_job& job,
                                                    const context_options& options) {
  return std::make_unique<cpu_formula_scorer>(job, options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
