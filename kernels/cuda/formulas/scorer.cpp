#include "kernels/cuda/formulas/scorer.hpp"

#include "kernels/cuda/formulas/launch.hpp"
#include "kernels/cuda/formulas/loading.hpp"
#include "kernels/cuda/formulas/source.hpp"

namespace kullback::cuda {
namespace {

constexpr int warp = 32;

class cuda_formula_scorer final : public formula_scorer {
 public:
  cuda_formula_scorer(const formula_job& job, const formula_tools& tools)
      : job_(job), tools_(tools) {
    std::int64_t points = 0, intervals = 0;
    for (std::int64_t set = 0; set < job.data.size; ++set) {
      const formula::set_plan& plan = plans_.emplace_back(formula::plan_for(
          job.data, set, job.covered, job.measure, job.program.stated.support.discrete));
      if (plan.points > 0) points = std::max(points, plan.first_point + plan.points);
      if (plan.intervals > 0) intervals = std::max(intervals, plan.first_interval + plan.intervals);
    }
    stage_runner& stages = tools.stages;
    launch_ = {
        stages.bring<formula::set_plan>(scratch::sets, plans_),
        stages.bring<point>(scratch::points, {job.data.points, static_cast<std::size_t>(points)}),
        stages.bring<interval>(scratch::intervals,
                               {job.data.intervals, static_cast<std::size_t>(intervals)}),
        job.covered, formula::most_panels};
    stages.take_census();
    choice_ = {
        job.measure,
        formula::normalising_for(job.program, job.covered),
        points > 0,
        intervals > 0,
        !job.program.edges && std::ranges::any_of(plans_, &formula::set_plan::has_fine_cells),
        false};
  }

  void sweep(const sweep_job& job) override {
    device& gpu = tools_.gpu;
    const device_scope scope(gpu);
    const std::int64_t sets = job_.data.size, candidates = job.grid.candidates;
    formula_launch launch = launch_;
    kernel_choice choice = choice_;
    choice.is_sweep = true;
    launch.grid = job.grid;
    launch.units = job.units;
    launch.row = find_slow_parameters(job.grid, choice.slow);
    const kernel_cache::kernels& kernels = tools_.kernels.of(source_of(job_.program, choice));

    const int threads = threads_for(launch.row);
    launch.parts = parts_for(static_cast<double>(sets) *
                             static_cast<double>(ceil_div(candidates, threads)) * threads);
    const auto tile_items = std::clamp<std::int64_t>(
        std::llround(std::min(
            sums_between_looks(gpu, job_.data.most_points + 100, job_.data.most_intervals), 1e15)),
        1, std::max<std::int64_t>(1, tools_.stages.tile_threads() / launch.parts));
    auto* best = tools_.stages.reserve<best_candidate>(scratch::best, sets);
    const bool in_place = job.divergences != nullptr && !job.divergences_on_host;
    for (std::int64_t first_set = 0, groups = 0; first_set < sets; first_set += groups) {
      groups = std::clamp<std::int64_t>(tile_items / candidates, 1, sets - first_set);
      launch.first_set = static_cast<int>(first_set);
      for (std::int64_t& first = launch.first_candidate = 0; first < candidates;
           first += launch.width) {
        launch.width = std::min(tile_items, candidates - first);
        const std::int64_t done = first_set * candidates + first, items = groups * launch.width;
        if (done > 0) gpu.report_progress(done, sets * candidates);
        const std::int64_t rows = (first + launch.width - 1) / launch.row - first / launch.row + 1;
        launch.blocks_per_row =
            static_cast<int>(ceil_div(std::min(launch.row, launch.width), threads));
        launch.blocks_per_set = static_cast<int>(rows * launch.blocks_per_row);
        launch.scores = in_place ? job.divergences + done : tools_.scores.reserve<double>(items);
        enqueue(kernels, launch, groups * launch.blocks_per_set, threads, items);
        if (job.divergences != nullptr && !in_place)
          gpu.copy(job.divergences + done, launch.scores, items);
        tools_.reduce.merge_minima(launch.scores, groups, launch.width, first, first == 0,
                                   best + first_set);
        tools_.summarise.add(job, {launch.scores, first_set, groups, first, launch.width});
      }
    }
    gpu.copy(job.best, best, sets);
    gpu.synchronize();
  }

  void score(const trial_list& trials, double* scores) override {
    device& gpu = tools_.gpu;
    const device_scope scope(gpu);
    if (for_trials_ == nullptr) for_trials_ = &tools_.kernels.of(source_of(job_.program, choice_));
    const auto items = std::ssize(trials.sets);
    std::vector<candidate_run> runs;
    for (std::int64_t at = 0; at < items; ++at) {
      if (runs.empty() || runs.back().set != trials.sets[at] || runs.back().count == warp)
        runs.push_back({at, 0, trials.sets[at]});
      ++runs.back().count;
    }
    formula_launch launch = launch_;
    launch.most_panels = trials.most_panels;
    launch.candidates = tools_.stages.bring<family::values>(scratch::descents, trials.candidates);
    launch.runs = tools_.stages.bring<candidate_run>(scratch::views, runs);
    launch.parts = parts_for(static_cast<double>(runs.size() * warp));
    launch.scores = tools_.scores.reserve<double>(items);
    enqueue(*for_trials_, launch, std::ssize(runs), warp, items);
    gpu.copy(scores, launch.scores, items);
    gpu.synchronize();
  }

 private:
  /// Finds the slowest axes, if sharing what depends on them saves much and leaves rows that fill
  /// blocks. Returns the length of those rows.
  std::int64_t find_slow_parameters(const grid_view& grid, formula::dependence& slow) const {
    const formula::program& program = job_.program;
    const auto cost_with = [&](formula::dependence shared) {
      const formula::dependence changing = formula::on_parameters & ~shared;
      const formula::routine& for_cells = program.edges ? *program.edges : program.plain_density;
      return 20 + (choice_.has_points ? program.log_density : for_cells).cost(changing);
    };
    std::int64_t best_row = grid.candidates;
    double least = 0.85 * cost_with(0);
    for (int i = 0; i < program.parameters(); ++i) {
      const std::int64_t row = grid.axes[i].size == 1 ? grid.candidates : grid.axes[i].stride;
      formula::dependence shared = 0;
      for (int k = 0; k < program.parameters(); ++k)
        shared |= grid.axes[k].size == 1 || grid.axes[k].stride >= row ? 1U << k : 0;
      const double cost = cost_with(shared) * static_cast<double>(round_up(row, threads_for(row))) /
                          static_cast<double>(row);
      if (row >= 3 * warp && cost < least) least = cost, best_row = row, slow = shared;
    }
    return best_row;
  }

  /// As few blocks as hold a row, with as few spare threads.
  static int threads_for(std::int64_t row) {
    return static_cast<int>(round_up(ceil_div(row, ceil_div(row, largest_formula_block)), warp));
  }

  /// Each part normalises the candidate again, and so needs many cells.
  int parts_for(double threads) const {
    constexpr std::int64_t fewest_cells = 256, most_cells = 1 << 16;
    const std::int64_t cells =
        std::max<std::int64_t>(job_.data.most_points + 8 * job_.data.most_intervals, 1);
    const double wanted = static_cast<double>(tools_.gpu.multiprocessors() *
                                              tools_.gpu.tuned().model_threads_per_multiprocessor) /
                          threads;
    return static_cast<int>(std::clamp(static_cast<std::int64_t>(wanted),
                                       ceil_div(cells, most_cells), ceil_div(cells, fewest_cells)));
  }

  void enqueue(const kernel_cache::kernels& kernels, formula_launch launch, std::int64_t runs,
               int threads, std::int64_t items) const {
    if (launch.parts > 1) launch.sums = tools_.sums.reserve<double>(items * (launch.parts + 2));
    void* arguments[] = {&launch};
    const auto start = [&](void* kernel, std::int64_t blocks) {
      check(launch_kernel(kernel, static_cast<unsigned>(blocks), threads, arguments,
                          tools_.gpu.stream()),
            "scoring a formula");
    };
    start(kernels.score, runs * launch.parts);
    if (launch.parts > 1) start(kernels.join, runs);
  }

  const formula_job job_;
  const formula_tools tools_;
  std::vector<formula::set_plan> plans_;
  formula_launch launch_{};
  kernel_choice choice_{};
  const kernel_cache::kernels* for_trials_ = nullptr;
};

}  // namespace

std::unique_ptr<formula_scorer> make_formula_scorer(const formula_job& job,
                                                    const formula_tools& tools) {
  return std::make_unique<cuda_formula_scorer>(job, tools);
}

}  // namespace kullback::cuda
