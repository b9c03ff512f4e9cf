#pragma once

#include "kernels/math/scalar.hpp"

// Twice a double's digits where a few steps need them. A GPU has no long double.

namespace kullback::math {

/// A sum that keeps what rounding takes from it.
struct compensated {
  double rounded = 0, residual = 0;

  KULLBACK_HD void operator+=(double term) {
    const double sum = rounded + term, taken = sum - rounded;
    residual += (rounded - (sum - taken)) + (term - taken);
    rounded = sum;
  }
  KULLBACK_HD double value() const {
    return abs(rounded) < infinity ? rounded + residual : rounded;
  }
};

/// log x for a positive, finite x, to an absolute error of 1e-18.
KULLBACK_SHARED compensated exact_log(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < 0.7) mantissa *= 2, --exponent;
  // log(mantissa) = 2 atanh(s).
  const double gap = mantissa - 1, total = mantissa + 1, s = gap / total;
  const double s_residual = (fma(-s, total, gap) - s * (mantissa - (total - 1))) / total;
  double series = 0;
  for (int k = 27; k > 1; k -= 2) series = (series + 2. / k) * s * s;

  constexpr double ln2_high = 0x1.62e42ffp-1, ln2_low = -4.2009150726810846e-11;
  compensated sum{exponent * ln2_high};
  sum += 2 * s;
  sum += s * series;
  sum += exponent * ln2_low + 2 * s_residual * (1 + s * s);
  return {sum.value(), sum.rounded - sum.value() + sum.residual};
}

}  // namespace kullback::math
