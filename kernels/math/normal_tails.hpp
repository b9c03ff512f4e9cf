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
  const V far = quick_log(mills_ratio(abs(z))) - 0.5 * z * z - log_root_two_pi;
  return swapped_where<V>(z > 0, {far, log_complement(far)});
}

/// P(Z > z), to an absolute error of 1e-15.
template <class V>
KULLBACK_HD_MEDIUM V normal_survival(V z) {
  const V far = mills_ratio(abs(z)) * from_log(mul_add(-0.5 * z, z, V(-log_root_two_pi))).value;
  return select(z > 0, far, 1 - far);
}

}  // namespace kullback::math
