#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cuda {

/// A tile's divergences on the card: `width` consecutive candidates for each of `rows` data sets.
struct scored_tile {
  const double* scores;
  std::int64_t first_set, rows, first_candidate, width;
};

/// Reduces a tile on the card, so that little but its top k and its profiles reaches the host.
class summariser {
 public:
  explicit summariser(const device& gpu) : gpu_(gpu) {}

  /// Adds the tile to the job's `summaries`, if it has any, and then has waited for the stream.
  void add(const sweep_job& job, const scored_tile& tile);

 private:
  /// For each row, the least of each of `places` places, which runs of `stride` candidates take in
  /// turn.
  std::vector<double> least_by_place(const scored_tile& tile, std::int64_t stride,
                                     std::int64_t places);
  void add_top(const scored_tile& tile, running_summary* summaries);
  /// Returns false, having offered none, if too many are within their row's limit.
  bool offer_within(const scored_tile& tile, std::span<const double> limits,
                    running_summary* summaries);

  const device& gpu_;
  buffer keys_, survivors_, count_;
};

}  // namespace kullback::cuda
