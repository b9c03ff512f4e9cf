#pragma once

#include "kernels/reference/measures.hpp"
#include "kernels/sparse_input.hpp"

namespace kullback::reference {

/// Sparse rows in host memory, checked and copied.
class sparse_histograms {
 public:
  sparse_histograms(std::string_view argument, const any_rows& source, double pseudocount);

  std::int64_t size() const { return rows_.rows(); }
  /// The measure of row i and the other's row j.
  bounded compare(const textbook_measure& measure, std::int64_t i, const sparse_histograms& other,
                  std::int64_t j, double units_per_nat, tolerance allowed = {}) const;

 private:
  bin mass(std::int64_t row, double weight) const {
    return {(weight + pseudocount_) / totals_[row]};
  }

  canonical_rows rows_;
  std::int64_t bins_;
  real pseudocount_;
  std::vector<real> totals_;
};

}  // namespace kullback::reference
