#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cuda {

/// The steps of a sweep that CUB and Thrust do, with their scratch memory.
class reductions {
 public:
  explicit reductions(const device& gpu) : gpu_(gpu) {}

  /// Enqueues out[row] = the sum of that row of `values`.
  void sum_rows(const double* values, std::int64_t rows, std::int64_t width, double* out);
  /// Enqueues best[row].merge(that row's least value, at its column + first_index).
  void merge_minima(const double* values, std::int64_t rows, std::int64_t width,
                    std::int64_t first_index, best_candidate* best);
  tabulation tabulate(std::span<const double> observations);

 private:
  template <class Algorithm>
  void run(const char* action, Algorithm algorithm);

  const device& gpu_;
  buffer workspace_, minima_, unsorted_, sorted_, counts_, distinct_;
};

}  // namespace kullback::cuda
