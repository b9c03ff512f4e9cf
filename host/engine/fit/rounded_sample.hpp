#pragma once

#include <optional>
#include <vector>

#include "kullback/sweep.hpp"

namespace kullback {

/// Whole numbers as a continuous family sees them: each k stands for all from k - 1/2 to k + 1/2.
class rounded_sample {
 public:
  /// The data is a sample of whole numbers, and outlives this. `host` works in host memory.
  rounded_sample(context& host, const data_set& data, const model_options& options);

  /// The truncation of a continuous model that keeps the same whole numbers.
  static std::optional<range> widened(std::optional<range> truncate);

  data_set cells() const { return edges_.empty() ? data_ : bins{edges_, counts_}; }

 private:
  data_set data_;
  std::vector<double> edges_, counts_;
};

}  // namespace kullback
