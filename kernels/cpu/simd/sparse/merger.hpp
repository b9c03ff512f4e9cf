#pragma once

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"
#include "kernels/sparse/row.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Scores a pair within the tighter bound, by laying its two rows side by side on the bins that
/// either holds, for the dense kernels to sum.
class merger {
 public:
  merger(const comparison_rules& rules, std::int64_t bins)
      : kernels_(pairs::measure_kernels<double>::of(rules.measure)),
        finish_(measure::finisher::of(rules)),
        bins_(bins) {}

  /// A row p that is at the same place as the previous one must be that row, unless `forget` was
  /// called in between.
  sparse::scored_pair operator()(const sparse::row& p, const sparse::row& q);
  void forget() { hashed_.size = -1; }

 private:
  void hash(const sparse::row& p);
  std::int64_t lay_out(const sparse::row& p, const sparse::row& q);

  pairs::measure_kernels<double> kernels_;
  measure::finisher finish_;
  std::int64_t bins_;
  std::vector<double> p_, q_;
  sparse::row hashed_{.size = -1};
  /// For each bin of that row, one more than its place. Unlike the steps of a merge of two sorted
  /// lists, look-ups do not wait for each other.
  std::vector<std::uint32_t> places_;
  int shift_ = 0;
};

}  // namespace kullback::cpu::KULLBACK_ISA
