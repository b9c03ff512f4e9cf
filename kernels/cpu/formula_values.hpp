#pragma once

#include <span>

#include "kernels/formula/numerics/limits.hpp"
#include "kernels/formula/program.hpp"

namespace kullback::cpu {

/// One candidate of a defined family, as it was written: nothing is normalised.
struct formula_values {
  using program = formula::program;

  void (*log_densities)(const program&, const family::values&, std::span<const double> x,
                        double* out);
  /// By summation or quadrature, over a cell within the support.
  formula::integral (*integrate)(const program&, const family::values&, range cell, formula::bulk);
  /// By the closed form or the user's CDF; NaN where that has too few digits left.
  double (*closed_mass)(const program&, const family::values&, range cell);
  /// About the error in the logarithm of a density, from its terms' constants.
  double (*rounding)(const program&, const family::values&);
  formula::landmarks (*landmarks_of)(const program&, const family::values&, formula::bulk);
};

/// Those of the widest instruction set at hand.
const formula_values& formulas();

}  // namespace kullback::cpu
