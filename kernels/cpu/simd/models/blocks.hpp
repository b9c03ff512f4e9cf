#pragma once

#include <algorithm>

#include "kernels/interface/summary.hpp"
#include "kernels/math/simd.hpp"
#include "support/rounding.hpp"

// A sweep's candidates and results, a block at a time.

namespace kullback::cpu::KULLBACK_ISA {

using scores = math::pack<double>;

inline constexpr std::int64_t block_size = 512;

/// A value for each candidate of a block, and room to complete the last vector.
struct alignas(64) block_values {
  double at[block_size + scores::lanes];
};

/// Each parameter's values for `count` candidates. The last is repeated to fill a vector.
struct candidate_block {
  const double* parameters[family::few_parameters] = {};
  std::int64_t count = 0;
};

/// An axis' values for `count` candidates from `first`, with the last repeated to fill a vector:
/// in place where a list holds them so, and otherwise in `storage`.
const double* values_of(const axis_view& axis, std::int64_t first, std::int64_t count,
                        block_values& storage);

/// Stores a vector, or its first `room` lanes if it has more.
KULLBACK_HD void store_within(scores vector, double* target, std::int64_t room) {
  if (room >= scores::lanes) return vector.store(target);
  double lanes[scores::lanes];
  vector.store(lanes);
  for (int i = 0; i < scores::lanes; ++i) {
    if (i < room) target[i] = lanes[i];
  }
}

KULLBACK_HD double least_of(scores vector) { return -max_of_lanes(-vector); }

/// Takes one data set's divergences in blocks, and searches only the block that holds the least.
class block_results {
 public:
  /// `kept` is the data set's row of the output. Either may be null.
  block_results(double* kept, summary_collector* collector) : kept_(kept), collector_(collector) {}

  /// Where to write the block that starts at candidate `first`.
  double* place(std::int64_t first) {
    return kept_ != nullptr ? kept_ + first : scratch_[spare_].at;
  }
  /// Notes the block just written, and its least value.
  void record(std::int64_t first, std::int64_t count, double least) {
    if (collector_ != nullptr) collector_->add(first, std::span(place(first), count), least);
    best_.merge({least, first});
    if (best_.index != first) return;
    best_block_ = place(first);
    spare_ = 1 - spare_;
  }
  best_candidate best() const {
    if (best_block_ == nullptr) return {};
    std::int64_t offset = 0;
    while (best_block_[offset] != best_.divergence) ++offset;
    return {best_.divergence, best_.index + offset};
  }

 private:
  block_values scratch_[2];
  double* kept_;
  summary_collector* collector_;
  const double* best_block_ = nullptr;
  best_candidate best_;
  int spare_ = 0;
};

}  // namespace kullback::cpu::KULLBACK_ISA
