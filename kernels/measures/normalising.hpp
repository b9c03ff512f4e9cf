#pragma once

#include "kernels/comparison.hpp"
#include "kernels/math/exponential.hpp"
#include "kernels/measures/stored_mass.hpp"

// The arithmetic of the row loaders, for the CPU and CUDA back ends alike. A value first becomes a
// weight, then a mass: its weight over the row's total. Ordinary rows do that in the computed type.
// Extreme ones, whose total nears either end of its range, go through `row_total`, in double.

namespace kullback::measure {

/// Kahan's running sum, for finite terms.
template <class V>
struct compensated_sum {
  V value = V(0);
  V excess = V(0);

  KULLBACK_HD void add(V term) {
    const V corrected = term - excess;
    const V next = value + corrected;
    excess = (next - value) - corrected;
    value = next;
  }
  /// The value, where an infinite term may have left a NaN.
  KULLBACK_HD V value_or_infinity() const {
    using math::select;
    return select(value < V(math::infinity), value, V(math::infinity));
  }
};

/// A low temperature can take half the log of a mass beyond what a term may double.
template <class V>
KULLBACK_HD V within_range(V half_log) {
  using math::max;
  return max(half_log, V(std::numeric_limits<math::lane_of<V>>::lowest() / 2));
}

/// The total weight of a row or a chunk: sum * 2^shift, or for logits sum times the weight of the
/// logit `shift`. The sum is NaN if a value is bad, and 0 if every bin is empty.
struct row_total {
  double sum;
  double shift;

  /// The sum under another shift, which must be no less than its own.
  KULLBACK_HD double sum_at(double other_shift, row_format format) const {
    if (shift == other_shift || sum == 0) return sum;
    const double gap = shift - other_shift;
    return sum * (format.logits ? std::exp(gap * format.inverse_temperature) : std::exp2(gap));
  }
  /// The shift that a merged total must reach.
  KULLBACK_HD double needed_shift() const { return sum > 0 ? shift : -math::infinity; }

  /// `part` of this total, whose share is about `mass`, as a stored mass.
  template <class T>
  KULLBACK_HD T stored_share(row_total part, double mass, row_format format,
                             bool keeps_logs) const {
    if (part.sum == 0 || mass >= mass_floor<T>) return static_cast<T>(mass);
    if (!keeps_logs) return mass_floor<T>;
    const double ratio = part.sum / sum;
    const double log_ratio = ratio > mass_floor<double> && ratio < math::infinity
                                 ? std::log(ratio)
                                 : std::log(part.sum) - std::log(sum);
    const double rate = format.logits ? format.inverse_temperature : math::ln2;
    return stored_log(within_range(
        static_cast<T>((part.shift / 2 - shift / 2) * rate + (log_ratio - log_mass_floor<T>) / 2)));
  }
};

/// exp((logit - peak) / temperature): 0 only for an empty bin, and NaN for a bad logit or peak.
template <class V>
KULLBACK_HD V weight_of_logit(V logit, V peak, const math::rated_exp<V>& exp) {
  using math::select;
  return select(logit == V(-math::infinity), V(0), exp.floored(logit - peak));
}

/// The pseudocount in the computed type, positive if it was.
template <class T>
KULLBACK_HD T pseudocount_as(row_format format) {
  if (format.pseudocount == 0) return 0;
  return math::max(static_cast<T>(format.pseudocount), std::numeric_limits<T>::denorm_min());
}

/// Whether a sum of weights, and so its reciprocal, is far enough from the ends of the type's
/// range. None is if the pseudocount is subnormal in that type, and has lost digits.
template <class V>
KULLBACK_HD auto is_ordinary(V sum, row_format format) {
  const bool inexact =
      math::is_single<V> && format.pseudocount > 0 && format.pseudocount < 0x1p-126;
  return sum >= V(mass_floor<V>) && sum <= V(inexact ? 0 : 1 / mass_floor<V>);
}

/// 1 / sum, raised if need be so that a row with one occupied bin has a mass of at least 1 there.
template <class V>
KULLBACK_HD V scale_of(V sum) {
  using namespace math;
  const V scale = V(1) / sum;
  return select(scale * sum < V(1), from_bits(to_bits(scale) + bits_of<V>(1)), scale);
}

/// No weight above this has a mass under the floor.
template <class V>
KULLBACK_HD V floor_weight(V sum) {
  return sum * V(2 * mass_floor<V>);
}

/// Turns the weights of an ordinary row into stored masses.
template <class V>
struct mass_encoder {
  V peak, sum, scale, inverse_temperature;
  bool logits, keeps_logs;
  /// log(mass / mass_floor) at the peak logit.
  V peak_log = logits && keeps_logs ? math::log_ratio(V(1), sum* V(mass_floor<V>)) : V(0);

  /// Only a mass that underflows calls value(), for the logit behind its weight.
  KULLBACK_EITHER_SIDE
  template <class Value>
  KULLBACK_HD V operator()(V weight, const Value& value) const {
    using namespace math;
    // A subnormal product would stall a CPU.
    const V mass = select(weight < sum * V(mass_floor<V> / 2), V(0), weight) * scale;
    const auto underflows = weight > V(0) && mass < V(mass_floor<V>);
    if (!keeps_logs || !any(underflows)) return select(underflows, V(mass_floor<V>), mass);
    // Lifted, a subnormal weight has an exponent for the log to read.
    constexpr double lift = is_single<V> ? 0x1p50 : 0x1p200;
    const V half_log = logits
                           ? within_range((V(0.5) * value() - V(0.5) * peak) * inverse_temperature +
                                          V(0.5) * peak_log)
                           : V(0.5) * log_ratio(weight * V(lift), sum * V(mass_floor<V> * lift));
    return select(underflows, stored_log(half_log), mass);
  }
};

/// The shift for an extreme row of weights, given their sum in double.
KULLBACK_HD double shift_for(double sum) {
  return sum < mass_floor<double> ? -256 : sum <= 1 / mass_floor<double> ? 0 : 256;
}

/// A weight under a shift from `shift_for`, or NaN if it is bad.
KULLBACK_HD double shifted_weight(double value, double pseudocount, double shift) {
  const double factor = shift == 0 ? 1 : shift < 0 ? 0x1p256 : 0x1p-256;
  if (!(value >= 0 && value < math::infinity)) return math::not_a_number;
  return value * factor + pseudocount * factor;
}

/// The stored mass of a value in an extreme row.
template <class T>
KULLBACK_HD T extreme_mass(T value, double pseudocount, row_total total, bool keeps_logs) {
  const double mass = shifted_weight(value, pseudocount, total.shift) / total.sum;
  return total.stored_share<T>({value + pseudocount, 0}, mass, {}, keeps_logs);
}

}  // namespace kullback::measure
