#include "kernels/cuda/models/stages.hpp"

#include "kernels/cuda/arguments.hpp"
#include "kullback/error.hpp"

namespace kullback::cuda {

void device_stages::check_own(std::string_view argument, const double* data) const {
  const device_scope scope(gpu_);
  check_location(argument, data, gpu_.ordinal());
}

double device_stages::begin_call(const memory_needs& needs) {
  constexpr double workspace = 1 << 16, fewest_threads = 256;
  const device_scope scope(gpu_);
  const tuning& tuned = gpu_.tuned();
  const auto most_group = static_cast<double>(tuned.fit_group_bytes);
  const double groups = std::min(needs.groups, most_group);
  const double tile =
      bytes_per_thread * std::min(needs.terms, static_cast<double>(tuned.model_tile_threads));
  const double fixed = workspace + needs.fixed, wanted = fixed + groups + tile,
               granted = gpu_.claim(wanted);
  gpu_.fill(reports(), 0, 1);
  tile_threads_ = tuned.model_tile_threads;
  if (granted >= wanted) return std::max(groups, std::min(most_group, workspace));

  // Each gets half of what is left, and what the other does not need.
  const double left = granted - fixed, for_tile = std::min(tile, std::max(left / 2, left - groups));
  tile_threads_ = static_cast<std::int64_t>(std::max(for_tile / bytes_per_thread, fewest_threads));
  return left - for_tile;
}

void device_stages::end_call() noexcept {
  // Nothing may go on using the caller's memory. A failure here has been thrown already, or shows
  // in the next call.
  try {
    const device_scope scope(gpu_);
    gpu_.synchronize();
    gpu_.trim();
  } catch (const std::exception&) {
    return;
  }
}

void* device_stages::reserve_bytes(scratch array, std::int64_t bytes) {
  const device_scope scope(gpu_);
  return arrays_[static_cast<int>(array)].reserve<char>(bytes);
}

void device_stages::copy(void* target, const void* source, std::size_t bytes) {
  const device_scope scope(gpu_);
  gpu_.copy(static_cast<char*>(target), static_cast<const char*>(source),
            static_cast<std::int64_t>(bytes));
}

list_report device_stages::inspect(std::span<const double> list,
                                   const family_traits::parameter& parameter) {
  const device_scope scope(gpu_);
  return reduce_.inspect(list, parameter);
}

census device_stages::take_census() {
  census found;
  const device_scope scope(gpu_);
  gpu_.copy(&found, reports(), 1);
  gpu_.fill(reports(), 0, 1);
  gpu_.synchronize();
  return found;
}

}  // namespace kullback::cuda
