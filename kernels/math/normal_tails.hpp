#pragma once

#include "kernels/math/log_space.hpp"

namespace kullback::math {

/// P(Z > z) / density(z) for a standard normal Z and z >= 0, to a relative error of 2e-15.
template <class V>
KULLBACK_HD V mills_ratio(V z) {
  // A Chebyshev fit of (z + 5) times the ratio, in (z - 5) / (z + 5). Even and odd powers are
  // apart, to halve the chain of dependent operations.
  const V inverse = 1 / (z + 5), t = 1 - 10 * inverse;
  const V even =
      polynomial(t * t, 1.9280810471531578, 1.241547061573868, 0.41364471573254236,
                 0.05212550241608068, -0.001999962021267729, -0.00014883274148516504,
                 4.181331469574555e-05, -6.941700609564945e-06, 1.0879424939523628e-06,
                 -1.7001344922544334e-07, 2.367968496638553e-08, -2.0469609328476833e-09);
  const V odd = polynomial(t * t, -1.667866595188962, -0.7859110755463757, -0.17325473409151876,
                           -0.007503282768653042, 0.0013658588163496476, -0.0001247342626600514,
                           9.971148298923085e-06, -8.298689394855559e-07, 8.978341548404004e-08,
                           -1.2572369954898982e-08, 1.262664393784261e-09);
  return inverse * mul_add(odd, t, even);
}

template <class V>
KULLBACK_HD_MEDIUM log_tails<V> normal_tails(V z) {
  // Neither logarithm waits for the other.
  const V ratio = mills_ratio(abs(z));
  const probability<V> density = from_log(-0.5 * z * z - log_root_two_pi);
  return swapped_where<V>(z > 0,
                          {quick_log(ratio) + density.log, quick_log(1 - ratio * density.value)});
}

// For z >= 0, P(Z > z) = exp(-z^2 / 2) u P(1 - 9 u) with u = 1 / (z + 4.5), to within 1e-16.
KULLBACK_CONSTANTS(normal_tail_terms, 0.7632305289851553, -0.6402577594186537, 0.446452534316134,
                   -0.25314160845383915, 0.11138391799702907, -0.033865204135060605,
                   0.00424347425972334, 0.0017949019722805434, -0.0008410493173948829,
                   9.651284099784678e-05, 0.00018298394324762362, 1.5883263765125843e-05,
                   -1.223130077744277e-05, -2.567186373331488e-06);

/// P(Z > z), to an absolute error of 1e-15.
template <class V>
KULLBACK_HD V normal_survival(V z) {
  const V distance = min(abs(z), V(34)), u = quick_inverse(distance + 4.5);
  const V ratio = u * polynomial(mul_add(u, V(-9), V(1)), KULLBACK_CONSTANTS_OF(normal_tail_terms));
  const auto above = z > 0;
  return mul_add(select(above, ratio, -ratio), exp_to_normal(-0.5 * distance * distance),
                 select(above, V(0), V(1)));
}

}  // namespace kullback::math
