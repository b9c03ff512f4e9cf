#pragma once

#include "kernels/measures/normalising.hpp"
#include "kernels/measures/slopes.hpp"
#include "kullback/divergence.hpp"

// A row's gradient from what its forward pass saved, for the CPU and CUDA back ends alike. With s a
// bin's slope and m its mass, it is (s - m sum(s)) / temperature by a logit, and
// (s / m - sum(s)) / total by a weight.

namespace kullback::measure {

/// How a result follows from what `slopes` differentiate.
struct result_scale {
  double unit;
  bool rooted;

  static result_scale of(const comparison_rules& rules) {
    result_scale made{};
    list::visit(rules.measure.index, [&]<class Measure>(Measure) {
      made = {Measure::has_unit ? rules.units_per_nat : 1, Measure::rooted};
    });
    return made;
  }

  /// A root of 0 is a least value, so 0 serves as its derivative.
  KULLBACK_HD double derivative(double result) const {
    return !rooted ? unit : result > 0 ? unit / (2 * result) : 0;
  }
};

/// Whether float32 would miss the bound on the gradient by these sides. A weight's is a difference
/// of ratios near 1, with no small mass to multiply its rounding by.
inline bool gradient_needs_double(const comparison_rules& rules, sides by) {
  bool served = false;
  visit_slopes<float>(rules.measure, [&](auto) { served = true; });
  return !served || result_scale::of(rules).rooted || (by.p && !rules.p_format.logits) ||
         (by.q && !rules.q_format.logits);
}

/// What every bin's gradient is, if it is the same for all: 0 in a masked row, NaN in a bad one.
struct flat_gradient {
  bool applies;
  double value;

  KULLBACK_HD flat_gradient(const saved_row& saved, double upstream)
      : applies(upstream == 0 || !(saved.p_sum > 0)),
        value(upstream == 0 || saved.p_sum == 0 ? 0 : math::not_a_number) {}
};

inline constexpr saved_row masked_row = {};

/// What to save of a row, and so its result, which is NaN if a total shows it to be bad.
KULLBACK_HD saved_row saved_of(row_total p, row_total q, double result) {
  const bool good = p.sum > 0 && q.sum > 0;
  return {good ? p.sum : math::not_a_number, p.shift, q.sum, q.shift,
          good ? result : math::not_a_number};
}

/// Turns one side's values into masses and their logs.
template <class V>
class mass_decoder {
  using T = math::lane_of<V>;

 public:
  KULLBACK_HD mass_decoder(row_total total, row_format format)
      : logits_(format.logits), exp_(static_cast<T>(format.inverse_temperature)) {
    if (logits_) {
      shift_ = static_cast<T>(total.shift);
      lift_ = static_cast<T>(format.inverse_temperature);
      scale_ = 1 / static_cast<T>(total.sum);
      log_total_ = math::log(static_cast<T>(total.sum));
      return;
    }
    // It brings an extreme total into the type's range.
    const double lift = sizeof(T) == 8        ? 1
                        : total.sum > 0x1p40  ? 0x1p-80
                        : total.sum < 0x1p-40 ? 0x1p80
                                              : 1;
    const double factor = lift * shifted_weight(1, 0, total.shift);
    shift_ = pseudocount_as<T>(format);
    lift_ = static_cast<T>(factor);
    scale_ = static_cast<T>(1 / (total.sum * lift));
    log_total_ = static_cast<T>(math::log(total.sum) + total.shift * math::ln2);
  }

  KULLBACK_HD bool logits() const { return logits_; }
  /// 1 / temperature, or 1 / total as the product of two.
  KULLBACK_HD V lift() const { return lift_; }
  KULLBACK_HD V scale() const { return scale_; }

  template <int N>
  KULLBACK_HD void operator()(const V (&values)[N], V (&masses)[N], V (&logs)[N]) const {
    using namespace math;
    if (logits_) {
      KULLBACK_UNROLLED
      for (int k = 0; k < N; ++k) {
        const V gap = values[k] - shift_;
        masses[k] = exp_.flushed(gap) * scale_;
        logs[k] = mul_add(gap, lift_, -log_total_);
      }
    } else {
      KULLBACK_UNROLLED
      for (int k = 0; k < N; ++k) {
        masses[k] = mul_add(values[k], lift_, shift_ * lift_) * scale_;
        const auto underflows = masses[k] < V(mass_floor<V>);
        logs[k] = log(select(underflows, values[k] + shift_, masses[k])) -
                  select(underflows, log_total_, V(0));
      }
    }
  }

 private:
  bool logits_;
  math::rated_exp<V> exp_;
  V shift_, lift_, scale_, log_total_;
};

/// N bins, or vectors of bins, of a row.
template <class V, int N>
struct decoded_bins {
  V p[N], q[N], log_p[N], log_q[N];

  KULLBACK_HD bin_pair<V> operator[](int k) const {
    return {p[k], q[k], log_p[k], log_q[k], log_q[k]};
  }
};

template <class Slopes, class V>
class row_gradient {
  using T = math::lane_of<V>;

 public:
  KULLBACK_HD row_gradient(Slopes slopes, const comparison_rules& rules, result_scale scale,
                           const saved_row& saved, double upstream)
      : slopes_(slopes),
        p_({saved.p_sum, saved.p_shift}, rules.p_format),
        q_({saved.q_sum, saved.q_shift}, rules.q_format),
        result_(static_cast<T>(saved.result) / static_cast<T>(scale.unit)),
        factor_(static_cast<T>(upstream * scale.derivative(saved.result))) {}

  template <int N>
  KULLBACK_HD decoded_bins<V, N> decode(const V (&p)[N], const V (&q)[N]) const {
    decoded_bins<V, N> bins;
    p_(p, bins.p, bins.log_p);
    q_(q, bins.q, bins.log_q);
    return bins;
  }

  template <side Side>
  KULLBACK_HD V slope(const bin_pair<V>& bin) const {
    return Side == side::p ? slopes_.by_p(bin, result_) : slopes_.by_q(bin, result_);
  }

  /// `sum` is that of the row's slopes, unless they are centred.
  template <side Side, int N>
  KULLBACK_HD void by(const decoded_bins<V, N>& bins, V sum, V (&gradient)[N]) const {
    const mass_decoder<V>& own = Side == side::p ? p_ : q_;
    if constexpr (!math::is_single<V>) {
      if (!own.logits()) {
        KULLBACK_UNROLLED
        for (int k = 0; k < N; ++k)
          gradient[k] =
              (slope<Side>(scaled<Side>(bins[k])) - sum) * own.scale() * own.lift() * factor_;
        return;
      }
    }
    const V factor = factor_ * own.lift();
    KULLBACK_UNROLLED
    for (int k = 0; k < N; ++k) {
      const V mass = Side == side::p ? bins.p[k] : bins.q[k], raw = slope<Side>(bins[k]);
      gradient[k] = factor * (Slopes::centred ? raw : raw - mass * sum);
    }
  }

 private:
  /// With the mass of that side at 1. If both are empty, the other stays so.
  template <side Side>
  KULLBACK_HD static bin_pair<V> scaled(const bin_pair<V>& given) {
    using namespace math;
    const bin_pair<V> bin = Side == side::p ? given : given.swapped();
    const V log = select(bin.log_q > V(-infinity), bin.log_q - bin.log_p, V(-infinity));
    const auto normal = min(bin.p, bin.q) > V(mass_floor<V>);
    const V ratio = all(normal) ? bin.q / bin.p : select(normal, bin.q / bin.p, exp(log));
    return Side == side::p ? bin_pair<V>{V(1), ratio, V(0), log, given.log_q}
                           : bin_pair<V>{ratio, V(1), log, V(0), given.log_q};
  }

  Slopes slopes_;
  mass_decoder<V> p_, q_;
  V result_, factor_;
};

}  // namespace kullback::measure
