#include <algorithm>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/models/reductions.hpp"
#include "kernels/cuda/models/steps.hpp"
#include "kernels/models/descent.hpp"
#include "kernels/progress.hpp"

namespace kullback::cuda {
namespace {

/// A thread that took more cells would let rounding add up.
constexpr std::int64_t most_cells_per_thread = 4096;
/// Bounds the time between chances to cancel.
constexpr std::int64_t tile_cell_visits = std::int64_t{1} << 33;

/// How a job's candidates and cells are dealt out to threads and tiles.
struct division {
  std::int64_t parts;
  std::int64_t tile_items;
  bool only_points;
};

/// The threads of a tile that fit in memory beside the cells and `other_bytes`.
std::int64_t threads_that_fit(device& gpu, const cell_table& data, double other_bytes, double items,
                              double bytes_per_thread) {
  constexpr double workspace = 1 << 16;
  const std::int64_t tile_threads = gpu.tuned().model_tile_threads;
  const double fixed = workspace + other_bytes +
                       static_cast<double>(data.sets.size_bytes() + data.points.size_bytes() +
                                           data.intervals.size_bytes());
  const double cells = static_cast<double>(data.points.size() + data.intervals.size());
  const double threads = std::min(static_cast<double>(tile_threads), items * cells);
  const double wanted = fixed + threads * bytes_per_thread, granted = gpu.claim(wanted);
  if (granted >= wanted) return tile_threads;
  return std::max<std::int64_t>(descent::widest,
                                static_cast<std::int64_t>((granted - fixed) / bytes_per_thread));
}

division divide(const device& gpu, const cell_table& data, double items, bool sums_are_known,
                std::int64_t threads) {
  if (sums_are_known) return {0, threads, true};
  std::int64_t cells = 1;
  bool only_points = data.intervals.empty();
  for (const cell_set& set : data.sets) {
    cells = std::max(cells, set.cells());
    only_points &= !set.truncated;
  }
  const auto to_fill_card = static_cast<std::int64_t>(std::ceil(
      static_cast<double>(gpu.multiprocessors() * gpu.tuned().model_threads_per_multiprocessor) /
      items));
  const std::int64_t least_cells = only_points ? gpu.tuned().model_least_cells_per_thread : 1;
  const std::int64_t most = (cells + least_cells - 1) / least_cells;
  const std::int64_t parts =
      std::clamp(to_fill_card, (cells + most_cells_per_thread - 1) / most_cells_per_thread, most);
  return {
      parts,
      std::max<std::int64_t>(descent::widest, std::min(threads / parts, tile_cell_visits / cells)),
      only_points};
}

class cuda_models final : public model_kernels {
 public:
  explicit cuda_models(std::shared_ptr<device> gpu) : gpu_(std::move(gpu)), reduce_(*gpu_) {}

  tabulation tabulate(std::span<const double> observations) override {
    const device_scope scope(*gpu_);
    // Frees other calls' scratch memory if need be.
    gpu_->claim(40 * static_cast<double>(observations.size()));
    return reduce_.tabulate(observations);
  }

  void sweep(const sweep_job& job) override {
    const device_scope scope(*gpu_);
    const std::int64_t sets = std::ssize(job.data.sets), candidates = job.grid.candidates;
    const double items = static_cast<double>(sets) * static_cast<double>(candidates);
    std::size_t tables = job.shared.values.size_bytes() + 2 * job.best.size_bytes();
    for (const axis_view& axis : job.grid.axes) tables += axis.table_size * sizeof(double);
    const division plan = divide(
        *gpu_, job.data, items, job.shared.known(),
        threads_that_fit(*gpu_, job.data, static_cast<double>(tables), items, 2 * sizeof(double)));

    score_tile tile{job};
    tile.job.data = upload(job.data);
    tile.job.shared.values = upload(shared_sums_, job.shared.values);
    for (int i = 0; i < job.scoring.parameters; ++i) {
      const axis_view& axis = job.grid.axes[i];
      tile.job.grid.axes[i].table = axes_[i].upload(*gpu_, std::span(axis.table, axis.table_size));
    }
    best_candidate* best = best_.upload<best_candidate>(*gpu_, job.best);

    const std::int64_t sets_per_tile = std::max<std::int64_t>(1, plan.tile_items / candidates);
    for (tile.first_set = 0; tile.first_set < sets; tile.first_set += tile.groups) {
      tile.groups = std::min(sets_per_tile, sets - tile.first_set);
      for (tile.first_candidate = 0; tile.first_candidate < candidates;
           tile.first_candidate += tile.width) {
        tile.width = std::min(plan.tile_items, candidates - tile.first_candidate);
        const std::int64_t done = tile.first_set * candidates + tile.first_candidate;
        if (done > 0) gpu_->report_progress(done, sets * candidates);
        const double* scores = score(tile, plan);
        if (job.divergences != nullptr) gpu_->copy(job.divergences + done, scores, tile.items());
        if (!job.sums_only)
          reduce_.merge_minima(scores, tile.groups, tile.width, tile.first_candidate,
                               best + tile.first_set);
      }
    }
    gpu_->copy(job.best.data(), best, std::ssize(job.best));
    gpu_->synchronize();
  }

  void descend(const scoring& scoring, const cell_table& data,
               std::span<descent> descents) override {
    const device_scope scope(*gpu_);
    const std::int64_t count = std::ssize(descents);
    const int width = descent::width(descents[0].space.free);
    const auto items = static_cast<double>(count * width);
    const double per_thread =
        (3 + max_parameters) * sizeof(double) + static_cast<double>(sizeof(descent)) / width;
    const division plan =
        divide(*gpu_, data, items, false, threads_that_fit(*gpu_, data, 0, items, per_thread));
    score_tile tile{.job = {scoring, upload(data), {}}, .width = width};

    for (std::int64_t first = 0; first < count; first += tile.groups) {
      tile.groups = std::min(plan.tile_items / width, count - first);
      const std::span<descent> part = descents.subspan(first, tile.groups);
      const descent_round round{descents_.upload<descent>(*gpu_, part),
                                tile.groups,
                                width,
                                scoring.parameters,
                                sets_of_descents_.reserve<std::int64_t>(tile.groups),
                                axes_[0].reserve<double>(scoring.parameters * tile.items())};
      tile.sets = round.sets;
      for (int i = 0; i < scoring.parameters; ++i) {
        tile.job.grid.axes[i] = {round.candidates + i * tile.items(), tile.items(), tile.items()};
      }
      while (run_rounds(round, tile, plan)) report_progress(gpu_->options(), first, count);
      gpu_->copy(part.data(), round.descents, tile.groups);
    }
    gpu_->synchronize();
  }

 private:
  template <class T>
  std::span<const T> upload(buffer& memory, std::span<const T> source) {
    return {memory.upload(*gpu_, source), source.size()};
  }
  cell_table upload(const cell_table& data) {
    return {upload(sets_, data.sets), upload(points_, data.points),
            upload(intervals_, data.intervals)};
  }

  const double* score(score_tile tile, const division& plan) {
    std::int64_t parts = tile.parts = plan.parts;
    auto* scores = scores_.reserve<double>(tile.items());
    auto* sums = sums_.reserve<double>(tile.items() * parts);
    if (parts > 0) (plan.only_points ? sum_points : sum_any_cells)(*gpu_, tile, sums);
    if (parts > gpu_->tuned().model_most_serial_parts) {
      reduce_.sum_rows(sums, tile.items(), parts, scores);
      sums = scores;
      parts = 1;
    }
    finish(*gpu_, tile, sums, parts, scores);
    return scores;
  }

  /// Returns whether any descent still runs.
  bool run_rounds(const descent_round& round, const score_tile& tile, const division& plan) {
    int running = 0;
    int* flag = running_.upload(*gpu_, std::span<const int>(&running, 1));
    for (std::int64_t left = gpu_->tuned().fit_rounds_per_look; left > 0; --left) {
      ask(*gpu_, round);
      tell(*gpu_, round, score(tile, plan), left == 1 ? flag : nullptr);
    }
    gpu_->copy(&running, flag, 1);
    gpu_->synchronize();
    return running != 0;
  }

  std::shared_ptr<device> gpu_;
  reductions reduce_;
  buffer sets_, points_, intervals_, axes_[max_parameters], shared_sums_;
  buffer sums_, scores_, best_, descents_, sets_of_descents_, running_;
};

}  // namespace

std::unique_ptr<model_kernels> make_model_kernels(std::shared_ptr<device> gpu) {
  return std::make_unique<cuda_models>(std::move(gpu));
}

}  // namespace kullback::cuda
