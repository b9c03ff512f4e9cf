#pragma once

#include "kernels/cuda/models/reductions.hpp"
#include "kernels/cuda/models/scoring.hpp"

namespace kullback::cuda {

/// The stages of sweeps and fits on a card, and the memory that they share with its scoring.
class device_stages final : public stage_runner {
 public:
  /// A tile's sum, score, lower bound and place in a list. A summary takes the room of the last
  /// two.
  static constexpr double bytes_per_thread = 28;

  device_stages(device& gpu, reductions& reduce) : gpu_(gpu), reduce_(reduce) {}

  int location() const override { return gpu_.ordinal(); }
  void check_own(std::string_view argument, const double* data) const override;
  double begin_call(const memory_needs& needs) override;
  void end_call() noexcept override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  tally* tabulate(const batch_view& data) override;
  list_report inspect(std::span<const double> list,
                      const family_traits::parameter& parameter) override;
  void run(const stage& work, std::int64_t sets, std::int64_t parts, std::int64_t cost) override;
  census take_census() override;

  /// How many threads a sweep's tile has memory for in this call.
  std::int64_t tile_threads() const { return tile_threads_; }

 private:
  void* reserve_bytes(scratch array, std::int64_t bytes) override;
  void tabulate_long(const batch_view& data, tally* tallies, double* values, double* counts);
  void sort_tallies(const batch_view& data, tally* tallies, double* values, double* counts);
  void tabulate_pairs(const batch_view& data, tally* tallies);
  /// Sorts each data set's keys with their payloads, and leaves the sorted ones first in each pair.
  void sort_segments(const batch_view& data, const tally* tallies, double* (&keys)[2],
                     double* (&payloads)[2]);
  census* reports() { return census_.reserve<census>(1); }

  device& gpu_;
  reductions& reduce_;
  std::int64_t tile_threads_ = 0;
  buffer arrays_[scratch_arrays];
  buffer census_, tallies_, distinct_, sorted_, workspace_;
};

inline unsigned stage_threads(const device& gpu) {
  return static_cast<unsigned>(gpu.tuned().fit_stage_threads);
}

/// A warp for each data set, while the card has room for them all at once.
inline team team_for(const device& gpu, std::int64_t sets) {
  constexpr int warp = 32;
  return {sets * warp <= gpu.multiprocessors() * gpu.tuned().model_threads_per_multiprocessor ? warp
                                                                                              : 1};
}

#ifdef __CUDACC__
/// Merges one thread's figures into the group's. Few threads have anything greater to add.
__device__ inline void report(census* total, const census& own) {
  total->pair_with(own, [](std::int64_t& greatest, std::int64_t next) {
    if (next > 0 && next > greatest) atomicMax(reinterpret_cast<long long*>(&greatest), next);
  });
}
#endif

}  // namespace kullback::cuda
