#pragma once

#include "kernels/cpu/simd/models/blocks.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// A sweep under `kl` of a family that has `linear_terms`. Their logarithms are taken once for each
/// value of an axis, which leaves a candidate two multiply-adds. One whose terms cancel goes to the
/// family's stable form. The grid is cut into tiles of rows, along which the last axis varies.
class linear_grid {
 public:
  static bool serves(const sweep_job& job);
  explicit linear_grid(const sweep_job& job);

  std::int64_t tiles() const { return bands_ * tiles_per_band_; }
  std::int64_t tile_size() const { return tile_rows_ * tile_columns_; }
  void sweep(std::int64_t set, std::int64_t tile, block_results& results) const;

 private:
  template <class Family, class Terms>
  class tile_sweep;

  const sweep_job& job_;
  int along_;  ///< The parameter that varies along a row.
  std::int64_t columns_, rows_, tile_rows_, tile_columns_, bands_, tiles_per_band_;
};

}  // namespace kullback::cpu::KULLBACK_ISA
