#pragma once

#include "kernels/measures/list.hpp"
#include "kernels/measures/normalising.hpp"

namespace kullback::measure {

/// KL within a chunk of logits, with no logarithm for a bin: d = log(p / q) is the
/// difference of the logits, up to a constant. The term is p d - p + q, or where that would cancel,
/// the series of p (d - 1 + e^-d).
///
/// A weight is exp(gap / temperature), where a gap is a logit less the chunk's largest.
template <class V>
class logit_kl {
  using T = math::lane_of<V>;

 public:
  /// From the sums of the weights, which must be positive.
  KULLBACK_HD logit_kl(float p_sum, float q_sum, float inverse_temperature)
      : logit_kl(p_sum, q_sum, inverse_temperature, math::quotient(1.0F, inverse_temperature)) {}

  /// From the inverses of those sums, and the log of q's over p's.
  KULLBACK_HD logit_kl(V p_scale, V q_scale, V log_sums, V rate, V temperature)
      : p_scale_(V(0.5) * p_scale),
        q_scale_(V(0.5) * q_scale),
        offset_(log_sums * temperature),
        rate_(rate),
        temperature_(temperature) {}

  /// The term times half the temperature, so that no finite logits make a sum overflow. It is NaN
  /// or infinite if only q is empty.
  KULLBACK_HD V term(V p_weight, V q_weight, V gap_difference) const {
    using namespace math;
    const V difference = at_least_lowest(gap_difference + offset_), d = difference * rate_;
    const V p = p_weight * p_scale_, first = p * difference;
    const V near = first * d * series(d);
    const V far = mul_add(mul_add(q_weight, q_scale_, -p), temperature_, first);
    return select(abs(d) < V(0.25), near, far);
  }

  /// The chunk's divergence, from the sum of its terms.
  KULLBACK_HD static double finish(float sum, double inverse_temperature) {
    return sum < float(math::infinity) ? sum * (2 * inverse_temperature) : math::infinity;
  }

 private:
  KULLBACK_HD logit_kl(float p_sum, float q_sum, float rate, float temperature)
      : p_scale_(math::quotient(0.5F, p_sum)),
        q_scale_(math::quotient(0.5F, q_sum)),
        offset_(math::log_ratio(q_sum, p_sum) * temperature),
        rate_(rate),
        temperature_(temperature) {}

  // (d - 1 + e^-d) / d^2
  KULLBACK_HD static V series(V d) {
    using namespace math;
    if constexpr (is_single<V>) {
      return polynomial(d, 0.49999932090198823, -0.16666628552294793, 0.04175356255720287,
                        -0.008351806224631128);
    } else {
      return mul_add(alternate_terms<11, 3>(d * d, -1. / 6), d, alternate_terms<11, 2>(d * d, 0.5));
    }
  }

  // An empty bin of p gives -inf or NaN, which its mass of 0 must be able to cancel.
  KULLBACK_HD static V at_least_lowest(V x) {
    constexpr T lowest = std::numeric_limits<T>::lowest();
#ifdef __CUDA_ARCH__
    return fmaxf(x, lowest);
#else
    using math::select;
    return select(x > V(lowest), x, V(lowest));
#endif
  }

  V p_scale_, q_scale_, offset_, rate_, temperature_;
};

/// Whether `logit_kl` serves, with its sides swapped for `reverse_kl`.
constexpr bool is_kl_of_logits(const comparison_rules& rules) {
  return rules.p_format.logits && rules.q_format.logits &&
         (rules.measure.index == list::position_of<kl> ||
          rules.measure.index == list::position_of<reverse_kl>);
}

}  // namespace kullback::measure
