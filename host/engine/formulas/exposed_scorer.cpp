#include "host/engine/formulas/exposed_scorer.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/threads.hpp"
#include "kernels/formula/numerics/limits.hpp"
#include "kernels/formula/program.hpp"
#include "kernels/interface/summary.hpp"

namespace kullback {
namespace {

constexpr std::int64_t trials_at_once = 1 << 15, candidates_at_once = 1 << 12;

/// The counts that share an exposure are a *stratum*, which the back end scores as a data set. A
/// cross-entropy is the sum of its strata's.
class exposed_scorer final : public formula_scorer {
 public:
  exposed_scorer(model_kernels& kernels, const formula_job& job, int position)
      : stages_(kernels.stages()), parameters_(job.program.parameters()), position_(position) {
    for (const cell_set& set : std::span(job.data.sets, job.data.size)) add_strata(job.data, set);
    formula_job own = job;
    own.data = {.sets = strata_.data(), .points = points_.data(), .size = std::ssize(strata_)};
    for (const cell_set& stratum : strata_)
      own.data.most_points = std::max(own.data.most_points, stratum.points);
    scorer_ = kernels.prepare(own);
  }

  void score(const trial_list& trials, double* scores) override {
    scaled_.most_panels = trials.most_panels;
    std::fill_n(scores, trials.sets.size(), 0);
    // A back end is quickest on neighbouring trials of one data set.
    for (std::size_t first = 0, end = 0; first < trials.sets.size(); first = end) {
      const std::int32_t set = trials.sets[first];
      while (end < trials.sets.size() && trials.sets[end] == set) ++end;
      for (std::int32_t stratum = starts_[set]; stratum < starts_[set + 1]; ++stratum) {
        for (std::size_t at = first; at < end; ++at) {
          scaled_.candidates.emplace_back(trials.candidates[at]).at[position_] *=
              exposures_[stratum];
          scaled_.sets.push_back(stratum);
          sums_.push_back(scores + at);
        }
        if (std::ssize(sums_) >= trials_at_once) add_up();
      }
    }
    add_up();
  }

  void sweep(const sweep_job& job) override {
    std::vector<double> lists[max_parameters];
    const grid_view grid = on_host(job.grid, lists);
    trial_list trials{{}, {}, formula::most_panels};
    for (std::int32_t set = 0; set + 1 < std::ssize(starts_); ++set) {
      job.best[set] = {};
      for (std::int64_t first = 0; first < grid.candidates; first += candidates_at_once) {
        const std::int64_t count = std::min(candidates_at_once, grid.candidates - first);
        std::vector<double> scores(count, math::not_a_number);
        if (starts_[set] < starts_[set + 1]) {
          trials.sets.assign(count, set);
          trials.candidates.resize(count);
          for (std::int64_t at = 0; at < count; ++at)
            trials.candidates[at] = grid(first + at, parameters_, false);
          score(trials, scores.data());
          report(job, grid, set, first, scores);
        }
        if (job.divergences == nullptr) continue;
        stages_.copy(job.divergences + set * grid.candidates + first, scores.data(),
                     count * sizeof(double));
        stages_.take_census();
      }
    }
  }

 private:
  void add_strata(const cell_table& data, const cell_set& set) {
    std::vector<std::int64_t> order(set.points);
    std::iota(order.begin(), order.end(), set.first_point);
    std::ranges::stable_sort(order, {}, [&](std::int64_t at) { return data.inverses[at]; });
    for (const std::int64_t at : order) {
      if (at == order.front() || data.inverses[at] != exposures_.back()) {
        exposures_.push_back(data.inverses[at]);
        strata_.push_back({.first_point = std::ssize(points_), .paired = true});
      }
      points_.push_back(data.points[at]);
      ++strata_.back().points;
    }
    starts_.push_back(static_cast<std::int32_t>(strata_.size()));
  }

  void add_up() {
    if (sums_.empty()) return;
    cpu::allow_cancelling();
    std::vector<double> parts(sums_.size());
    scorer_->score(scaled_, parts.data());
    // A candidate that is at fault in one stratum stays so.
    for (std::size_t i = 0; i < parts.size(); ++i) {
      double& sum = *sums_[i];
      sum = std::min(sum, parts[i]) == -math::infinity ? -math::infinity : sum + parts[i];
    }
    scaled_.candidates.clear();
    scaled_.sets.clear();
    sums_.clear();
  }

  grid_view on_host(grid_view grid, std::span<std::vector<double>> lists) const {
    if (stages_.location() == host_memory) return grid;
    for (int i = 0; i < parameters_; ++i) {
      axis_view& axis = grid.axes[i];
      if (axis.table_size == 0) continue;
      lists[i].resize(axis.table_size);
      stages_.copy(lists[i].data(), axis.table, axis.table_size * sizeof(double));
      axis.table = lists[i].data();
    }
    stages_.take_census();
    return grid;
  }

  static void report(const sweep_job& job, const grid_view& grid, std::int32_t set,
                     std::int64_t first, std::span<double> scores) {
    best_candidate best;
    for (std::int64_t at = 0; at < std::ssize(scores); ++at)
      best.merge({scores[at] = job.units(scores[at]), first + at});
    job.best[set].merge(best);
    if (job.summaries == nullptr) return;
    summary_collector collector(grid, job.summaries[set]);
    collector.add(first, scores, best.divergence);
    collector.flush();
  }

  stage_runner& stages_;
  int parameters_, position_;
  std::vector<cell_set> strata_;
  std::vector<point> points_;
  std::vector<double> exposures_;
  std::vector<std::int32_t> starts_{0};  ///< Of each data set's strata.
  std::unique_ptr<formula_scorer> scorer_;
  trial_list scaled_{};
  std::vector<double*> sums_;  ///< Where each of those trials' scores is to be added.
};

}  // namespace

std::unique_ptr<formula_scorer> prepare_scorer(model_kernels& kernels, const formula_job& job,
                                               int exposed_position) {
  if (!job.data.exposed) return kernels.prepare(job);
  return std::make_unique<exposed_scorer>(kernels, job, exposed_position);
}

}  // namespace kullback
