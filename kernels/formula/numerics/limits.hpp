#pragma once

#include "kernels/math/scalar.hpp"
#include "kullback/terms.hpp"

// What goes into the sums and integrals of a density, and what comes out.

namespace kullback::formula {

inline constexpr int most_landmarks = 32;
/// The panels that one sum or integral may take before it is given up.
inline constexpr int most_panels = 1 << 15;

/// Outcomes at which a density may have a peak, a corner or a step, in rising order.
struct landmarks {
  int count = 0;
  double at[most_landmarks];
};

/// Roughly where the mass is expected. It decides only how much work an integral takes.
struct bulk {
  double lower = 0, upper = 1;

  KULLBACK_HD double centre() const { return lower / 2 + upper / 2; }
  KULLBACK_HD double width() const { return upper - lower; }
};

enum class trouble { none, diverges, negative, undefined, inaccurate };

/// The logarithm of a sum or an integral, which is NaN if there was trouble.
struct integral {
  double log;
  formula::trouble trouble = trouble::none;
  double where = 0;  ///< The outcome at which it was met.
};

}  // namespace kullback::formula
