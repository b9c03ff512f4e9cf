#pragma once

#include "kernels/families/parts.hpp"

namespace kullback::family {

/// Walks the outcomes of a model in rising order. From one count to the next it takes the
/// family's recurrence, which costs a tenth of a mass, and starts afresh before rounding can add
/// up. Every mass is divided by exp(`log_total`).
///
/// Without `with_value` only the logarithms are right, which saves the work on the values.
template <class Family, class V, bool with_value = false>
class pdf_walk {
 public:
  KULLBACK_HD explicit pdf_walk(V log_total = 0) : log_total_(log_total) {}

  KULLBACK_HD probability<V> pdf(outcome at, const candidate_of<Family, V>& model) {
    return pdf(at, 1 / at.x, model);
  }
  /// `inverse` is 1 / at.x.
  KULLBACK_HD probability<V> pdf(outcome at, double inverse, const candidate_of<Family, V>& model) {
    if constexpr (has_recurrence<Family>) {
      if (!reaches(at, 1)) {
        steps_left_ = most_steps;
        x_ = at.x;
        return latest_ = from_log(afresh(at, model) - log_total_);
      }
      --steps_left_;
      const auto was_exact = latest_.value > least_exact;
      step<false>(at, inverse, model);
      const auto finite = abs(latest_.log) < infinity;
      const auto exact = was_exact && abs(latest_.log) < -negligible_log;
      if (all(with_value ? exact : finite)) return latest_;
      if (!all(finite)) latest_.log = select(finite, latest_.log, afresh(at, model) - log_total_);
      latest_.value = select(exact, latest_.value, from_log(latest_.log).value);
      return latest_;
    } else {
      return from_log(Family::log_pdf(at, model) - log_total_);
    }
  }

  /// Whether so many steps lead to that outcome, so that no count between is left out.
  KULLBACK_HD bool reaches(outcome at, int steps) const {
    return steps <= steps_left_ && at.x == x_ + steps;
  }

  /// Takes `count` steps with no care for underflow, and says whether that was harmless. If not,
  /// the walk has not moved. A mass that is negligible throughout is given as 0.
  template <int count>
  KULLBACK_HD bool stride(const point* cells, const double* inverses,
                          const candidate_of<Family, V>& model, probability<V> (&masses)[count]) {
    pdf_walk ahead = *this;
    V lowest = -infinity, highest = infinity;
    if constexpr (with_value) {
      // The logarithm of a ratio that is not normal jumps by 700, and so leaves either range.
      const auto counts = latest_.value > 1e-130;
      ahead.latest_.value = select(counts, latest_.value, V(0));
      lowest = select(counts, V(negligible_log), latest_.log - 650);
      highest = select(counts, V(100), min(latest_.log + 650, V(-100)));
    }
    auto harmless = latest_.log > lowest;
    KULLBACK_UNROLLED
    for (int i = 0; i < count; ++i) {
      ahead.step<with_value>(cells[i].at, inverses[i], model);
      masses[i] = ahead.latest_;
      harmless = harmless && masses[i].log > lowest && masses[i].log < highest;
    }
    if (!all(harmless)) return false;
    *this = ahead;
    steps_left_ -= count;
    return true;
  }

  KULLBACK_HD_OUTLINED static V afresh(outcome at, candidate_of<Family, V> model) {
    return Family::log_pdf(at, model);
  }

 private:
  static constexpr int most_steps = 128;
  /// Above the value that `from_log` gives a negligible mass.
  static constexpr double least_exact = 1e-260;

  template <bool is_normal>
  KULLBACK_HD void step(outcome at, double inverse, const candidate_of<Family, V>& model) {
    const V ratio = Family::recurrence::ratio(x_, model) * inverse;
    latest_.value *= ratio;
    if constexpr (has_log_ratio<Family>) {
      latest_.log += Family::recurrence::log_ratio(x_, model) - at.log_x;
    } else {
      latest_.log += is_normal ? log_of_normal(ratio) : quick_log(ratio);
    }
    x_ = at.x;
  }

  V log_total_;
  probability<V> latest_{V(0), V(0)};
  double x_ = 0;
  int steps_left_ = 0;
};

}  // namespace kullback::family
