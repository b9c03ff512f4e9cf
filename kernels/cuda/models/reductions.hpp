#pragma once

#include "kernels/cuda/run_cub.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cuda {

/// The steps of a sweep that CUB and Thrust do, with their scratch memory.
class reductions {
 public:
  explicit reductions(const device& gpu) : gpu_(gpu) {}

  /// Enqueues out[row] = the sum of that row of `values`.
  void sum_rows(const double* values, std::int64_t rows, std::int64_t width, double* out);
  /// Enqueues best[row].merge(that row's least value, at its column + first_index). With `afresh`,
  /// what `best` held does not count.
  void merge_minima(const double* values, std::int64_t rows, std::int64_t width,
                    std::int64_t first_index, bool afresh, best_candidate* best);
  list_report inspect(std::span<const double> list, const family_traits::parameter& parameter);

 private:
  const device& gpu_;
  buffer workspace_, minima_;
};

}  // namespace kullback::cuda
