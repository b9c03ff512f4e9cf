#include "kernels/cuda/models/scoring.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/screen.hpp"

namespace kullback::cuda {
namespace {

/// Mapping: a thread per cell.
__global__ void round_kernel(cell_table data, rounded_cells out) {
  const std::int64_t at = thread_index(), i = at % out.room;
  if (at >= data.size * out.room) return;
  const cell_set& set = data.sets[at / out.room];
  if (i < set.points) {
    out.cells[at] = rounded_cell::of(data.points_of(set) + i, i == 0);
  } else if (i < set.cells()) {
    out.cells[at] = rounded_cell::of(data.intervals_of(set) + (i - set.points), i == set.points);
  }
}

/// Mapping: as `sum_kernel`.
/// Bound:   float32 arithmetic, of which more than half goes to the errors.
template <class Family>
__global__ void __launch_bounds__(largest_model_block, 1)
    screen_kernel(const __grid_constant__ score_tile tile, rounded_cells rounded, double* sums) {
  const std::int64_t thread = thread_index();
  if (thread >= tile.items() * tile.parts) return;
  const unsigned item = unsigned(thread) / unsigned(tile.parts);
  const cell_table& table = tile.job.data;
  const cell_set& set = table.sets[tile.set_of(item)];
  const cell_run run = run_of(table, set, unsigned(thread) % unsigned(tile.parts), tile.parts);
  const rounded_cell* cells = rounded.cells + tile.set_of(item) * rounded.room;
  const double bound = screen_cells<Family>(
      tile.job.scoring.measure, set, run, cells + (run.points - table.points_of(set)),
      cells + set.points + (run.intervals - table.intervals_of(set)), tile.theta_of<Family>(item));
  // `finish` makes a NaN +inf, which neither leads nor rules the candidate out.
  sums[thread] += fabs(bound) < math::infinity ? bound : math::not_a_number;
}

/// Mapping: a thread per item. The list's order varies, but no result depends on it.
__global__ void survivor_kernel(const __grid_constant__ score_tile tile, const double* bounds,
                                const best_candidate* leaders, int* chosen, int* count,
                                double* scores) {
  const std::int64_t item = thread_index();
  if (item >= tile.items()) return;
  const std::int64_t set = tile.set_of(item);
  scores[item] = math::infinity;
  bool survives = false;
  if (leaders != nullptr) {
    survives = leaders[set - tile.first_set].index == tile.candidate_of(item);
  } else {
    // Both the best so far and this candidate's own score may be off by the sweep's bound.
    const double best = tile.job.best[set].divergence;
    survives = bounds[item] <= best + 3e-10 * fabs(best) + 3e-11 * tile.job.units.per_nat ||
               bounds[item] == math::infinity;
  }
  if (survives) chosen[atomicAdd(count, 1)] = static_cast<int>(item);
}

}  // namespace

void round_cells(const device& gpu, const cell_table& data, rounded_cells out) {
  round_kernel<<<blocks_for(gpu, data.size * out.room), block_threads(gpu), 0, gpu.stream()>>>(data,
                                                                                               out);
  check_launch("rounding the cells");
}

bool screens_intervals(int family) {
  bool screens = false;
  family::list::visit(family,
                      [&]<class Family>(Family) { screens = kullback::screens_intervals<Family>; });
  return screens;
}

void screen(const device& gpu, const score_tile& tile, rounded_cells cells, double* sums) {
  family::list::visit(tile.job.scoring.family, [&]<class Family>(Family) {
    screen_kernel<Family>
        <<<blocks_for(gpu, tile.items() * tile.parts), block_threads(gpu), 0, gpu.stream()>>>(
            tile, cells, sums);
  });
  check_launch("screening candidates");
}

void choose_survivors(const device& gpu, const score_tile& tile, const double* bounds,
                      const best_candidate* leaders, int* chosen, int* count, double* scores) {
  gpu.fill(count, 0, 1);
  survivor_kernel<<<blocks_for(gpu, tile.items()), block_threads(gpu), 0, gpu.stream()>>>(
      tile, bounds, leaders, chosen, count, scores);
  check_launch("choosing the candidates to score");
}

}  // namespace kullback::cuda
