#pragma once

#include "kernels/families/family.hpp"

// A model's mass in the cell [lower, upper), in logarithms. A discrete cell has whole edges.

namespace kullback::family {

template <class Family>
concept has_tails = requires(candidate_of<Family, double> c) {
  Family::tails(outcome{}, c);
};
template <class Family>
concept has_own_mass = requires(candidate_of<Family, double> c) {
  Family::log_mass(outcome{}, outcome{}, c);
};
template <class Family>
concept has_step = requires(candidate_of<Family, double> c) {
  Family::log_step(outcome{}, c);
};

/// Walks the outcomes of a model in rising order. From one count to the next it takes the
/// family's ratio, which costs a tenth of a mass, and starts afresh before rounding can add up.
template <class Family, class V>
class pdf_walk {
 public:
  KULLBACK_HD V log_pdf(outcome at, const candidate_of<Family, V>& model) {
    if constexpr (has_step<Family>) {
      if (at.x == next_ && --steps_left_ > 0) {
        latest_ += Family::log_step(at, model);
        const auto finite = abs(latest_) < infinity;
        if (!all(finite)) latest_ = select(finite, latest_, afresh(at, model));
      } else {
        latest_ = afresh(at, model);
        steps_left_ = 128;
      }
      next_ = at.x + 1;
      return latest_;
    } else {
      return Family::log_pdf(at, model);
    }
  }

 private:
  KULLBACK_HD_OUTLINED static V afresh(outcome at, candidate_of<Family, V> model) {
    return Family::log_pdf(at, model);
  }

  V latest_ = 0;
  double next_ = -1;
  int steps_left_ = 0;
};

template <class Family, class V>
KULLBACK_HD_OUTLINED V summed_mass(double lower, double upper, candidate_of<Family, V> model) {
  pdf_walk<Family, V> walk;
  V peak = -std::numeric_limits<double>::max(), sum = 0;  // The mass is sum * exp(peak).
  for (double k = max(lower, lower_end(Family::support)); k < upper; ++k) {
    const V term = walk.log_pdf({k, log(k)}, model);
    const V ratio = exp(-abs(term - peak));
    sum = select(term > peak, mul_add(sum, ratio, V(1)), sum + ratio);
    peak = max(peak, term);
  }
  return peak + log(sum);
}

/// Three-point Gaussian quadrature, or its analogue for a sum. Keeps `otherwise` where the density
/// varies too much for that.
template <class Family, class V>
KULLBACK_HD_OUTLINED V narrow_mass(double lower, double upper, origin from,
                                   candidate_of<Family, V> model, V otherwise) {
  const double width = upper - lower;
  const double grain = is_discrete(Family::support) ? 1 / (width * width) : 0;
  const double centre = lower + (is_discrete(Family::support) ? width - 1 : width) / 2;
  const double square = (3 - 7 * grain) / 20;
  const double side_weight = (1 - grain) / (24 * square);
  pdf_walk<Family, V> walk;
  const V middle = walk.log_pdf(from.place(centre), model);
  V sum = 1 - 2 * side_weight, variation = 0;
  for (double side = -1; side < 2; side += 2) {
    const V change =
        pdf_walk<Family, V>().log_pdf(from.place(centre + side * width * sqrt(square)), model) -
        middle;
    sum += side_weight * exp(change);
    variation += abs(change);
  }
  return select(variation < 0.02, middle + log(sum) + log(width), otherwise);
}

/// Walks cells in rising order, and keeps the tails at the edge that two of them share.
template <class Family, class V>
class mass_walk {
 public:
  KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from,
                         const candidate_of<Family, V>& model) {
    if constexpr (has_own_mass<Family>) {
      return Family::log_mass(lower, upper, model);
    } else {
      if constexpr (is_discrete(Family::support)) {
        if (upper.x - lower.x <= 24) return summed_mass<Family, V>(lower.x, upper.x, model);
      }
      const log_tails<V> start = lower.x == edge_ ? tails_ : tails_afresh(lower, model);
      edge_ = upper.x;
      tails_ = tails_at(upper, model);

      // Subtract within the smaller tail, and not at all where even that would cancel.
      const auto upper_tail = start.above < tails_.below;
      const V whole = select(upper_tail, start.above, tails_.below);
      const V part = select(upper_tail, tails_.above, start.below);
      V mass = select(whole == -infinity, whole, whole + log_complement(part - whole));
      if (const auto narrow = whole - part < 0x1p-9; any(narrow)) {
        mass = select(narrow, narrow_mass<Family, V>(lower.x, upper.x, from, model, mass), mass);
      }
      return mass;
    }
  }

 private:
  KULLBACK_HD_MEDIUM static log_tails<V> tails_at(outcome edge, candidate_of<Family, V> model) {
    constexpr double first = lower_end(Family::support);
    if (edge.x <= first) return {V(-infinity), V(0)};
    if (edge.x == infinity) return {V(0), V(-infinity)};
    return Family::tails(edge, model);
  }

  KULLBACK_HD_OUTLINED static log_tails<V> tails_afresh(outcome edge,
                                                        candidate_of<Family, V> model) {
    return tails_at(edge, model);
  }

  double edge_ = not_a_number;
  log_tails<V> tails_{V(0), V(0)};
};

template <class Family, class V>
KULLBACK_HD_OUTLINED V log_mass_of(outcome lower, outcome upper, origin from,
                                   candidate_of<Family, V> model) {
  return mass_walk<Family, V>().log_mass(lower, upper, from, model);
}

}  // namespace kullback::family
