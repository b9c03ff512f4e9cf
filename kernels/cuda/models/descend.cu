#include "kernels/cuda/models/descend.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback::cuda {
namespace {

/// By a team's threads together, in words that fill sectors.
__device__ void copy_descent(descent* target, const descent* source, int rank, int threads) {
  for (int word = rank; word < int(sizeof(descent) / sizeof(int4)); word += threads)
    reinterpret_cast<int4*>(target)[word] = reinterpret_cast<const int4*>(source)[word];
}

/// Leaves this block's sum for a candidate with those of the other slices. The block that comes
/// last gets their total, in the slices' order, and true.
__device__ bool join_slices(const descent_launch& launch, std::int64_t index, bool holds_sum,
                            double& sum) {
  double* sums = launch.slice_sums + index * launch.slices * launch.width + threadIdx.x;
  if (holds_sum) sums[blockIdx.x % launch.slices * launch.width] = sum;
  __threadfence();
  __syncthreads();
  const unsigned last = launch.slices - 1;
  if (__syncthreads_or(threadIdx.x == 0 && atomicInc(launch.arrivals + index, last) == last) == 0)
    return false;
  __threadfence();
  sum = 0;
  for (int slice = 0; holds_sum && slice < launch.slices; ++slice)
    sum += __ldcg(sums + slice * launch.width);
  return true;
}

/// Takes each descent through up to `rounds` rounds, with its state in shared memory.
///
/// Mapping: a thread per candidate that it asks for, and per part of the cells if there are too few
///          descents to fill the card. One thread of each team takes the step.
/// Bound:   float64 arithmetic. A block lasts as long as its slowest descent, so blocks are small.
/// Order:   fixed by the job's shape and the card; a rerun gives the same bits.
template <class Family>
__global__ void __launch_bounds__(largest_descent_block, 1)
    descend_kernel(const __grid_constant__ descent_launch launch) {
  constexpr int count = Family::parameters.size();
  extern __shared__ int4 shared[];
  const descent_job& job = launch.job;
  const int team_size = launch.width * launch.parts, team = threadIdx.x / team_size,
            rank = threadIdx.x % team_size;
  descent& search = reinterpret_cast<descent*>(shared)[team];
  double* sums = reinterpret_cast<double*>(reinterpret_cast<descent*>(shared) + launch.teams) +
                 team * team_size;

  const std::int64_t index = std::int64_t{blockIdx.x / launch.slices} * launch.teams + team;
  const bool held = team < launch.teams && index < job.count && !job.descents[index].done();
  if (held) copy_descent(&search, job.descents + index, rank, team_size);
  __syncthreads();

  const int candidate = rank % launch.width;
  for (int round = 0; round < launch.rounds; ++round) {
    const bool running = held && !search.done();
    if (__syncthreads_or(running) == 0) break;
    const bool asks = running && candidate < descent::width(search.space.free);
    const cell_set& data = job.data.sets[running ? search.set : 0];
    family::values theta{};
    if (asks) {
      theta = search.ask<count>(candidate);
      const cell_run run =
          run_of(job.data, data, blockIdx.x % launch.slices * launch.parts + rank / launch.width,
                 launch.slices * launch.parts);
      sums[rank] = sum_cells<Family>(job.scoring.measure, data, run, theta);
    }
    __syncthreads();
    const bool finishes = asks && rank < launch.width;
    double sum = 0;
    for (int part = 0; finishes && part < launch.parts; ++part)
      sum += sums[part * launch.width + candidate];
    if (launch.slices > 1 && !join_slices(launch, index, finishes, sum)) return;
    if (finishes) sums[candidate] = finish_cells<Family>(job.scoring.measure, data, theta, sum);
    __syncthreads();
    if (running && rank == 0) search.tell<count>(sums);
    __syncthreads();
  }
  if (!held) return;
  copy_descent(job.descents + index, &search, rank, team_size);
  if (rank == 0 && !search.done()) *launch.unfinished = 1;
}

}  // namespace

void descend(const device& gpu, const descent_launch& launch) {
  const unsigned threads = 32 * blocks_for(launch.teams * launch.width * launch.parts, 32);
  const unsigned blocks = blocks_for(launch.job.count, launch.teams) * launch.slices;
  const std::size_t shared = launch.teams * sizeof(descent) + threads * sizeof(double);
  family::list::visit(launch.job.scoring.family, [&]<class Family>(Family) {
    descend_kernel<Family><<<blocks, threads, shared, gpu.stream()>>>(launch);
  });
  check_launch("searching for a fit");
}

}  // namespace kullback::cuda
