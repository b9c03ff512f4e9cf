#pragma once

#include "kernels/reference/formulas/turning_points.hpp"

namespace kullback::reference {

/// A formula, normalised over the cell `covered`. What cannot be found is NaN.
class formula_model {
 public:
  /// `reach` is about the largest outcome that matters.
  formula_model(const formula::expression& written, std::span<const double> parameters,
                bool discrete, range covered, double reach);

  long double log_total() const { return log_total_; }
  long double log_pdf(double x);
  long double log_mass(double lower, double upper) {
    return unscaled_log_mass(lower, upper) - log_total_;
  }

 private:
  long double unscaled_log_mass(double lower, double upper);

  written_formula density_;
  range covered_;
  std::vector<long double> turns_;
  long double log_total_;
};

}  // namespace kullback::reference
