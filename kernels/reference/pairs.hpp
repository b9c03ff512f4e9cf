#pragma once

#include <vector>

#include "kernels/interface/pairs.hpp"
#include "kernels/reference/formulas.hpp"

namespace kullback::reference {

/// Every row, checked. The histograms borrow the rows.
template <class T>
std::vector<histogram<T>> histograms_of(std::string_view argument, matrix_view<const T> rows,
                                        const pair_rules& rules) {
  check_rows(argument, rows, {rules.pseudocount});
  std::vector<histogram<T>> histograms;
  histograms.reserve(rows.rows);
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    histograms.emplace_back(rows.row(row), row_format{rules.pseudocount});
  }
  return histograms;
}

}  // namespace kullback::reference
