#include "kernels/cuda/models/stages.hpp"
#include "kernels/models/stages.hpp"

namespace kullback::cuda {
namespace {

/// Mapping: `threads` per data set, or per part of one.
/// Bound:   the latency of each thread's walk over its own cells, which a large batch hides.
template <class Stage>
__global__ void __launch_bounds__(largest_stage_block, 1)
    stage_kernel(const __grid_constant__ Stage job, std::int64_t sets, std::int64_t parts,
                 int threads, census* total) {
  const std::int64_t item = thread_index() / threads;
  if (item < sets * parts) report(total, run_stage(job, item / parts, item % parts));
}

struct stage_launch {
  const device& gpu;
  std::int64_t sets, parts;
  census* total;

  template <class Stage>
  void operator()(Stage job) const {
    int each = 1;
    if constexpr (std::is_base_of_v<team_job, Stage>)
      each = (job.team = team_for(gpu, sets * parts)).size;
    stage_kernel<<<blocks_for(sets * parts * each, stage_threads(gpu)), stage_threads(gpu), 0,
                   gpu.stream()>>>(job, sets, parts, each, total);
  }
};

}  // namespace

void device_stages::run(const stage& work, std::int64_t sets, std::int64_t parts,
                        std::int64_t /*cost*/) {
  if (sets * parts == 0) return;
  const device_scope scope(gpu_);
  std::visit(stage_launch{gpu_, sets, parts, reports()}, work);
  check_launch("working through the data sets");
}

}  // namespace kullback::cuda
