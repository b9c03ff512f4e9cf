#include <algorithm>

#include "kernels/cuda/formulas/scorer.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/models/descend.hpp"
#include "kernels/cuda/models/stages.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback::cuda {
namespace {

/// Screening takes twice the instructions, in float32, and more passes over the candidates.
constexpr double slowdown_worth_screening = 16;
constexpr std::int64_t cells_worth_screening = 32;

class cuda_models final : public model_kernels {
 public:
  explicit cuda_models(std::shared_ptr<device> gpu)
      : gpu_(std::move(gpu)), reduce_(*gpu_), stages_(*gpu_, reduce_) {}

  stage_runner& stages() override { return stages_; }

  void sweep(const sweep_job& job) override {
    const device_scope scope(*gpu_);
    const std::int64_t sets = job.data.size, candidates = job.grid.candidates;
    const bool known = job.shared.known();
    const std::int64_t points = known ? 0 : job.data.most_points,
                       intervals = job.data.most_intervals;
    score_tile tile{job};
    tile.parts = known
                     ? 0
                     : parts_for(*gpu_, static_cast<double>(sets) * static_cast<double>(candidates),
                                 points, intervals);
    const auto tile_items = static_cast<std::int64_t>(
        std::clamp(sums_between_looks(*gpu_, points, intervals), 1.,
                   std::max(1., static_cast<double>(stages_.tile_threads()) /
                                    static_cast<double>(std::max<std::int64_t>(tile.parts, 1)))));

    rounded_cells rounded{nullptr, points + intervals};
    if (job.may_screen && rounded.room >= cells_worth_screening * tile.parts &&
        tile.parts <= gpu_->tuned().model_most_serial_parts &&
        gpu_->float32_per_second() >= slowdown_worth_screening * gpu_->float64_per_second()) {
      rounded.cells =
          reinterpret_cast<rounded_cell*>(rounded_.reserve<float4>(sets * rounded.room));
      round_cells(*gpu_, job.data, rounded);
    }

    const std::int64_t sets_per_tile = std::max<std::int64_t>(1, tile_items / candidates);
    for (tile.first_set = 0; tile.first_set < sets; tile.first_set += tile.groups) {
      tile.groups = std::min(sets_per_tile, sets - tile.first_set);
      for (tile.first_candidate = 0; tile.first_candidate < candidates;
           tile.first_candidate += tile.width) {
        tile.width = std::min(tile_items, candidates - tile.first_candidate);
        const std::int64_t done = tile.first_set * candidates + tile.first_candidate;
        if (done > 0) gpu_->report_progress(done, sets * candidates);
        rounded.cells != nullptr ? screen_tile(tile, rounded) : sweep_tile(tile, done);
      }
    }
  }

  void descend(const descent_job& job) override {
    const device_scope scope(*gpu_);
    descent_launch launch{job, descent::width(job.most_free)};
    const std::int64_t intervals = job.data.most_intervals;
    const auto sums = static_cast<double>(job.most_running * launch.width);
    const std::int64_t parts = parts_for(*gpu_, sums, job.points, intervals);
    launch.parts =
        static_cast<int>(std::min<std::int64_t>(parts, largest_descent_block / launch.width));
    // A block takes all its rounds in one launch, which is worth a few times fewer threads.
    constexpr std::int64_t fewest_slices = 8;
    if (parts >= fewest_slices * launch.parts)
      launch.slices = static_cast<int>(parts / launch.parts);
    if (launch.slices == 1) launch.teams = std::max(1, 32 / (launch.width * launch.parts));

    const double affordable = sums_between_looks(*gpu_, job.points, intervals) / sums;
    const auto at_once = static_cast<std::int64_t>(
        std::max(std::min(affordable, 1.) * static_cast<double>(job.count), 1.));
    const auto rounds = static_cast<int>(std::clamp<double>(affordable, 1, tolerance::most_rounds));
    launch.unfinished = flags_.reserve<int>(1);
    if (launch.slices > 1) {
      launch.slice_sums = sums_.reserve<double>(at_once * launch.slices * launch.width);
      launch.arrivals = chosen_.reserve<unsigned>(at_once);
      gpu_->fill(launch.arrivals, 0, at_once);
    }
    for (std::int64_t first = 0; first < job.count; first += at_once) {
      launch.job.descents = job.descents + first;
      launch.job.count = std::min(at_once, job.count - first);
      do gpu_->report_progress(first, job.count);
      while (take_rounds(launch, rounds));
    }
  }

  std::unique_ptr<formula_scorer> prepare(const formula_job& job) override {
    return make_formula_scorer(
        job, {*gpu_, stages_, reduce_, summarise_, formula_kernels_, sums_, scores_});
  }

 private:
  /// Returns whether a descent has more to ask.
  bool take_rounds(descent_launch launch, int rounds) {
    constexpr int launches_per_look = 4;
    if (launch.slices == 1) launch.rounds = rounds;
    for (int left = launch.slices == 1 ? 1 : std::min(rounds, launches_per_look); left > 0;
         --left) {
      if (left == 1) gpu_->fill(launch.unfinished, 0, 1);
      cuda::descend(*gpu_, launch);
    }
    int unfinished = 0;
    if (launch.rounds < tolerance::most_rounds) {
      gpu_->copy(&unfinished, launch.unfinished, 1);
      gpu_->synchronize();
    }
    return unfinished != 0;
  }

  double* sums_of(const score_tile& tile) {
    return sums_.reserve<double>(tile.items() * tile.parts);
  }

  void score(const score_tile& tile, double* scores) {
    const cell_table& data = tile.job.data;
    std::int64_t parts = tile.parts;
    double* sums = sums_of(tile);
    if (parts > 0)
      (data.truncated || data.exposed ? sum_truncated
       : data.most_intervals > 0      ? sum_intervals_too
                                      : sum_points)(*gpu_, tile, sums);
    if (parts > gpu_->tuned().model_most_serial_parts) {
      reduce_.sum_rows(sums, tile.items(), parts, scores);
      sums = scores;
      parts = 1;
    }
    finish(*gpu_, tile, sums, parts, scores);
  }

  void merge_best(const score_tile& tile, const double* scores, bool afresh, best_candidate* best) {
    reduce_.merge_minima(scores, tile.groups, tile.width, tile.first_candidate, afresh, best);
  }

  void sweep_tile(const score_tile& tile, std::int64_t done) {
    const sweep_job& job = tile.job;
    const bool in_place = job.divergences != nullptr && !job.divergences_on_host;
    double* scores = in_place ? job.divergences + done : scores_.reserve<double>(tile.items());
    score(tile, scores);
    if (job.divergences != nullptr && !in_place)
      gpu_->copy(job.divergences + done, scores, tile.items());
    if (!job.sums_only)
      merge_best(tile, scores, tile.first_candidate == 0, job.best + tile.first_set);
    summarise_.add(job, {scores, tile.first_set, tile.groups, tile.first_candidate, tile.width});
  }

  /// Bounds every candidate in float32. Then it scores, as `sweep_tile` would, each data set's
  /// leader by those bounds, and those that may be as good as the best so far.
  void screen_tile(score_tile tile, rounded_cells rounded) {
    double *sums = sums_of(tile), *bounds = bounds_.reserve<double>(tile.items());
    if (tile.job.data.most_intervals > 0 && !screens_intervals(tile.job.scoring.family)) {
      tile.skips_points = true;
      sum_intervals_too(*gpu_, tile, sums);
      tile.skips_points = false;
    } else {
      gpu_->fill(sums, 0, tile.items() * tile.parts);
    }
    screen(*gpu_, tile, rounded, sums);
    finish(*gpu_, tile, sums, tile.parts, bounds);
    auto* leaders = leaders_.reserve<best_candidate>(tile.groups);
    merge_best(tile, bounds, true, leaders);

    auto* scores = scores_.reserve<double>(tile.items());
    int *chosen = chosen_.reserve<int>(tile.items()), *count = flags_.reserve<int>(1);
    tile.chosen = chosen;
    tile.chosen_count = count;
    for (const bool leading : {true, false}) {
      choose_survivors(*gpu_, tile, bounds, leading ? leaders : nullptr, chosen, count, scores);
      score(tile, scores);
      merge_best(tile, scores, leading && tile.first_candidate == 0,
                 tile.job.best + tile.first_set);
    }
  }

  std::shared_ptr<device> gpu_;
  reductions reduce_;
  device_stages stages_;
  summariser summarise_{*gpu_};
  kernel_cache formula_kernels_{*gpu_};
  buffer sums_, scores_, bounds_, chosen_, flags_, leaders_, rounded_;
};

}  // namespace

std::unique_ptr<model_kernels> make_model_kernels(std::shared_ptr<device> gpu) {
  return std::make_unique<cuda_models>(std::move(gpu));
}

}  // namespace kullback::cuda
