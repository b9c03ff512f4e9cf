#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/pairs/prepared.hpp"

namespace kullback::cuda {

std::unique_ptr<pair_kernels> make_pair_kernels(std::shared_ptr<device> gpu) {
  const auto kept = std::make_shared<pairs::workspace>(std::move(gpu));
  return std::make_unique<pair_kernels>(
      [kept](const auto&... arguments) { pairs::pairwise(*kept, arguments...); },
      [kept](const auto&... arguments) { return pairs::prepare(kept, arguments...); });
}

}  // namespace kullback::cuda
