#pragma once

#include "kernels/bad_input.hpp"
#include "kernels/math/exponential.hpp"
#include "kernels/measures/defaults.hpp"

// From a row's values to masses, for the CPU and CUDA back ends alike. A value first becomes a
// weight, then a mass: its weight over the row's total. Ordinary rows do that in their own type.
// Rows whose total nears either end of the type's range go through `row_total`, in double.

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
};

/// The total weight of a row or a chunk: sum * e^shift for logits, sum * 2^shift for weights.
/// The sum is NaN if a value is bad, and 0 if every bin is empty.
struct row_total {
  double sum;
  double shift;

  /// The sum under another shift, which must be no less than its own.
  KULLBACK_HD double sum_at(double other_shift, bool logits) const {
    if (shift == other_shift || sum == 0) return sum;
    return sum * (logits ? std::exp(shift - other_shift) : std::exp2(shift - other_shift));
  }
  /// The shift that a merged total must reach.
  KULLBACK_HD double needed_shift() const { return sum > 0 ? shift : -math::infinity; }

  /// The log of the mass of `part`, however small that is.
  KULLBACK_HD double log_share(row_total part, bool logits) const {
    const double ratio = part.sum / sum;
    const double log_ratio = ratio > mass_floor<double> && ratio < math::infinity
                                 ? std::log(ratio)
                                 : std::log(part.sum) - std::log(sum);
    return (part.shift - shift) * (logits ? 1 : math::ln2) + log_ratio;
  }
};

/// A value that is not an empty bin, as the total of a chunk that holds it alone.
KULLBACK_HD row_total total_of_bin(double value, row_format format) {
  return format.logits ? row_total{1, value} : row_total{value + format.pseudocount, 0};
}

/// A term's loss from holding `mass_floor<T>` in place of `part` of `whole`, per unit of the mass
/// on the other side.
template <class T>
KULLBACK_HD double floor_loss(row_total whole, row_total part, bool logits) {
  return std::log(mass_floor<T>) - whole.log_share(part, logits);
}

/// What stands for a positive mass below the floor: still positive, and known by its size.
template <class V>
inline constexpr double under_floor = mass_floor<V> / 2;

/// Whether a bin's term lacks `floor_loss`, with the log taken of `logged`.
template <class V>
KULLBACK_HD auto loses_to_floor(V other, V logged) {
  return logged > V(0) && logged < V(mass_floor<V>) && other >= V(mass_floor<V>);
}

/// exp(logit - peak): 0 only for an empty bin, and NaN for a bad logit or peak.
template <class V>
KULLBACK_HD V weight_of_logit(V logit, V peak) {
  using namespace math;
  constexpr double lowest = is_single<V> ? -71 : -626;  // Just under the floor.
  const V gap = logit - peak;
  return select(logit == V(-infinity), V(0),
                exp_of_moderate(select(gap < V(lowest), V(lowest), gap)));
}

/// The pseudocount in the rows' type, positive if it was.
template <class T>
KULLBACK_HD T pseudocount_as(row_format format) {
  if (format.pseudocount == 0) return 0;
  return math::max(static_cast<T>(format.pseudocount), std::numeric_limits<T>::denorm_min());
}

/// Whether a sum of weights, and so its reciprocal, is far enough from the ends of the type's
/// range.
template <class V>
KULLBACK_HD auto is_ordinary(V sum, row_format format) {
  // A subnormal pseudocount has lost digits, which must then matter only under the floor.
  const bool blurred =
      math::is_single<V> && format.pseudocount > 0 && format.pseudocount < 0x1p-126;
  return sum >= V(blurred ? 0x1p-20 : mass_floor<V>) && sum <= V(1 / mass_floor<V>);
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

/// weight * scale, but `under_floor` where that is positive and under the floor.
template <class V>
KULLBACK_HD V guarded_mass(V weight, V sum, V scale) {
  using namespace math;
  // A subnormal product would stall a CPU.
  const V mass = select(weight < sum * V(under_floor<V>), V(0), weight) * scale;
  return select(weight > V(0) && mass < V(mass_floor<V>), V(under_floor<V>), mass);
}

/// The shift for a row of weights that is not ordinary, given their sum in double.
KULLBACK_HD double shift_for(double sum) {
  return sum < mass_floor<double> ? -256 : sum <= 1 / mass_floor<double> ? 0 : 256;
}

/// A weight under a shift from `shift_for`, or NaN if it is bad.
KULLBACK_HD double shifted_weight(double value, double pseudocount, double shift) {
  const double factor = shift == 0 ? 1 : shift < 0 ? 0x1p256 : 0x1p-256;
  if (!(value >= 0 && value < math::infinity)) return math::not_a_number;
  return value * factor + pseudocount * factor;
}

/// The total of a row of weights that is not ordinary.
template <class T>
row_total total_of_extreme_row(vector_view<const T> values, double pseudocount) {
  const auto total_at = [&](double shift) {
    compensated_sum<double> sum;
    for (std::int64_t bin = 0; bin < values.size; ++bin) {
      sum.add(shifted_weight(values[bin], pseudocount, shift));
    }
    return row_total{sum.value, shift};
  };
  return total_at(shift_for(total_at(0).sum));
}

/// The mass of a weight in a row that is not ordinary, guarded as in `guarded_mass`.
template <class T>
KULLBACK_HD T extreme_mass(T value, double pseudocount, row_total total) {
  if (value == 0 && pseudocount == 0) return 0;
  const double mass = shifted_weight(value, pseudocount, total.shift) / total.sum;
  return static_cast<T>(mass < mass_floor<T> ? under_floor<T> : mass);
}

}  // namespace kullback::measure
