#pragma once

#include "kernels/measures/list.hpp"

// The derivatives of the measures. `slopes<Measure>` has
//
//     template <class V> KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const;
//
// which is p times the derivative by p, and `by_q` likewise. `result` is the row's, in nats, and a
// rooted measure differentiates its square. Normalising takes out any multiple of p, so a slope may
// add one. It is `centred` if it adds the one that makes it sum to 0, which saves a pass.

namespace kullback::measure {

/// A bin's masses. Weights are differentiated with both scaled so that their own is 1, which gives
/// an empty bin its limit. The other may then be infinite.
template <class V>
struct bin_pair {
  V p, q, log_p, log_q;
  V unscaled_log_q;

  KULLBACK_HD bin_pair swapped() const { return {q, p, log_q, log_p, V(math::not_a_number)}; }
};

/// mass * factor, which is 0 for an empty bin whatever the factor.
template <class V>
KULLBACK_HD V times(V mass, V factor) {
  using math::select;
  return select(mass > V(0), mass * factor, V(0));
}

template <class Measure>
struct slopes;

/// For a measure that is symmetric.
template <class Slopes>
struct on_either_side {
  template <class V>
  KULLBACK_HD V by_q(const bin_pair<V>& bin, V result) const {
    return Slopes{}.by_p(bin.swapped(), result);
  }
};

template <>
struct slopes<kl> {
  static constexpr bool centred = true;
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const {
    return times(bin.p, bin.log_p - bin.log_q - result);
  }
  template <class V>
  KULLBACK_HD V by_q(const bin_pair<V>& bin, V /*result*/) const {
    return bin.q - bin.p;
  }
};

template <>
struct slopes<reverse_kl> {
  static constexpr bool centred = true;
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const {
    return slopes<kl>{}.by_q(bin.swapped(), result);
  }
  template <class V>
  KULLBACK_HD V by_q(const bin_pair<V>& bin, V result) const {
    return slopes<kl>{}.by_p(bin.swapped(), result);
  }
};

template <>
struct slopes<cross_entropy> : slopes<kl> {
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const {
    return times(bin.p, -bin.unscaled_log_q - result);
  }
};

template <>
struct slopes<jeffreys> : on_either_side<slopes<jeffreys>> {
  static constexpr bool centred = false;
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V /*result*/) const {
    return times(bin.p, bin.log_p - bin.log_q) + (bin.p - bin.q);
  }
};

template <>
struct slopes<skewed_js> {
  static constexpr bool centred = false;
  skewed_js measure;

  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V /*result*/) const {
    return times(V(measure.weight) * bin.p, bin.log_p - log_of_mixture(bin));
  }
  template <class V>
  KULLBACK_HD V by_q(const bin_pair<V>& bin, V /*result*/) const {
    return times(V(1 - measure.weight) * bin.q, bin.log_q - log_of_mixture(bin));
  }

 private:
  template <class V>
  KULLBACK_HD V log_of_mixture(const bin_pair<V>& bin) const {
    using namespace math;
    const V mixture = floored(V(measure.weight) * bin.p + V(1 - measure.weight) * bin.q);
    if constexpr (is_single<V>) {
      return V(ln2) * rough_log2(mixture);
    } else {
      return log(mixture);
    }
  }
};

template <>
struct slopes<symmetric_chi2> : on_either_side<slopes<symmetric_chi2>> {
  static constexpr bool centred = false;
  /// The derivative is (1 - 4 s^2) / 2, with s = q / (p + q).
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V /*result*/) const {
    const V s = V(1) - bin.p / floored(bin.p + bin.q);
    return bin.p * (V(0.5) - V(2) * s * s);
  }
};

template <>
struct slopes<hellinger> : on_either_side<slopes<hellinger>> {
  static constexpr bool centred = true;
  static constexpr bool needs_double = true;  // Dividing by a small root magnifies the rounding.
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const {
    using math::sqrt;
    return V(0.5) * (bin.p - sqrt(bin.p * bin.q) - bin.p * result * result);
  }
};

template <>
struct slopes<total_variation> : on_either_side<slopes<total_variation>> {
  static constexpr bool centred = false;
  static constexpr bool needs_double = true;  // Rounding would flip the signs of close masses.
  /// At the kink it takes the middle.
  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V /*result*/) const {
    using math::select;
    return bin.p * select(bin.p > bin.q, V(0.5), select(bin.p < bin.q, V(-0.5), V(0)));
  }
};

/// With w = p^A q^(1 - A) / S, they are A (w - p) / (A - 1) and q - w.
template <>
struct slopes<renyi> {
  static constexpr bool centred = true;
  static constexpr bool needs_double = true;  // The order multiplies the errors of the logs.
  renyi measure;

  template <class V>
  KULLBACK_HD V by_p(const bin_pair<V>& bin, V result) const {
    using namespace math;
    const V x = V(measure.order - 1) * (bin.log_p - bin.log_q - result);
    const auto close = abs(x) < V(1);
    const V near = bin.p * expm1_of_moderate(select(close, x, V(0)));
    return V(measure.order / (measure.order - 1)) * select(close, near, share(bin, result) - bin.p);
  }
  template <class V>
  KULLBACK_HD V by_q(const bin_pair<V>& bin, V result) const {
    return bin.q - share(bin, result);
  }

 private:
  template <class V>
  KULLBACK_HD V share(const bin_pair<V>& bin, V result) const {
    using namespace math;
    const V log = mul_add(V(measure.order - 1), bin.log_p - bin.log_q - result, bin.log_p);
    return select(abs(bin.log_p) < V(infinity), exp(log), exp(bin.log_p));
  }
};

template <class Slopes>
concept needs_double = Slopes::needs_double;

/// Calls the visitor with the chosen measure's slopes, unless they cannot be computed in T.
template <class T, class Visitor>
void visit_slopes(measure_choice chosen, const Visitor& visitor) {
  visit_sum(chosen, [&]<class Measure>([[maybe_unused]] Measure measure) {
    if constexpr (std::is_same_v<Measure, js>) {
      visitor(slopes<skewed_js>{{{}, 0.5}});
    } else if constexpr (sizeof(T) == 4 && needs_double<slopes<Measure>>) {
      return;
    } else if constexpr (std::is_empty_v<Measure>) {
      visitor(slopes<Measure>{});
    } else {
      visitor(slopes<Measure>{measure});
    }
  });
}

}  // namespace kullback::measure
