#include "kernels/cuda/models/steps.hpp"
#include "kernels/models/descent.hpp"

namespace kullback::cuda {
namespace {

/// Mapping: a thread per candidate.
__global__ void __launch_bounds__(largest_model_block, 1) ask_kernel(descent_round round) {
  const std::int64_t item = thread_index(), items = round.count * round.width;
  if (item >= items) return;
  const descent& search = round.descents[item / round.width];
  const int index = static_cast<int>(item % round.width);
  if (index == 0) round.sets[item / round.width] = search.done() ? -1 : search.set;
  if (search.done()) return;
  const family::values theta = search.ask(index);
  for (int i = 0; i < max_parameters; ++i) {
    if (i < round.parameters) round.candidates[i * items + item] = theta[i];
  }
}

/// Mapping: a thread per descent. Its matrices take so many registers that blocks stay small.
constexpr int tell_threads = 128;
__global__ void tell_kernel(descent_round round, const double* scores, int* running) {
  const std::int64_t index = std::int64_t{blockIdx.x} * tell_threads + threadIdx.x;
  if (index >= round.count || round.descents[index].done()) return;
  round.descents[index].tell(scores + index * round.width);
  if (running != nullptr && !round.descents[index].done()) *running = 1;
}

}  // namespace

void ask(const device& gpu, const descent_round& round) {
  ask_kernel<<<blocks_for(gpu, round.count * round.width), block_threads(gpu), 0, gpu.stream()>>>(
      round);
  check_launch("choosing a fit's candidates");
}

void tell(const device& gpu, const descent_round& round, const double* scores, int* running) {
  const auto blocks = static_cast<unsigned>((round.count + tell_threads - 1) / tell_threads);
  tell_kernel<<<blocks, tell_threads, 0, gpu.stream()>>>(round, scores, running);
  check_launch("stepping a fit");
}

}  // namespace kullback::cuda
