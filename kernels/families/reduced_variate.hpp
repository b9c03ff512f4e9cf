#pragma once

#include "kernels/families/family.hpp"

// The extreme-value families are a Gumbel or an exponential in one rising function of the outcome,
// the reduced variate.

namespace kullback::family {

/// t = log(1 + shape z) / shape, with z = (x - location) / scale. It tends to z as the shape tends
/// to 0, and is infinite from the end of the support on.
template <class V>
struct reduced_variate {
  V location, scale, shape, inverse_scale, inverse_shape;

  KULLBACK_HD static reduced_variate of(V location, V scale, V shape) {
    // A shape this small is 0 to rounding, and needs no formula of its own.
    shape = select(abs(shape) < 1e-140, V(1e-140), shape);
    return {location, scale, shape, 1 / scale, 1 / shape};
  }

  KULLBACK_HD V at(V x) const {
    const V growth = shape * ((x - location) * inverse_scale);
    V log_growth = quick_log1p(max(growth, V(-1)));
    if (const auto near_end = abs(growth + 1) < 0.01; any(near_end))
      log_growth = select(near_end, log_growth_near_end(*this, x), log_growth);
    return log_growth * inverse_shape;
  }
  /// The change in t over a step from inside the support, however short.
  KULLBACK_HD_OUTLINED static V across(reduced_variate t, V from, V by) {
    return quick_log1p(max(t.shape * by / t.scale_at(from), V(-1))) * t.inverse_shape;
  }

 private:
  /// scale + shape (x - location), which cancels near the end of the support.
  KULLBACK_HD V scale_at(V x) const {
    const V distance = x - location, taken = distance - x;
    const V residual = (x - (distance - taken)) - (location + taken);
    return fma(shape, distance, scale) + shape * residual;
  }
  KULLBACK_HD_OUTLINED static V log_growth_near_end(reduced_variate t, V x) {
    return quick_log(max(t.scale_at(x), V(0)) * t.inverse_scale);
  }
};

/// Where t is finite, for the parameters of `reduced_variate`.
KULLBACK_HD range reach_of_variate(double location, double scale, double shape) {
  return {shape > 0 ? location - scale / shape : -infinity,
          shape < 0 ? location - scale / shape : infinity};
}

/// Walks cells by their ends and widths in t, from which no mass needs a difference of tails.
template <class Family, class V>
class variate_walk {
 public:
  KULLBACK_HD V log_mass(outcome lower, outcome upper, origin,
                         const candidate_of<Family, V>& model) {
    const V start = lower.x == edge_ ? end_ : afresh(lower.x, model);
    edge_ = upper.x;
    end_ = Family::variate(upper.x, model);
    V width = end_ - start;
    if (const auto narrow = width < 0x1p-9 * abs(start); any(narrow))
      width =
          select(narrow, Family::variate_across(V(lower.x), V(upper.x - lower.x), model), width);
    return select(width > 0, Family::log_mass_between(start, end_, width), V(-infinity));
  }

 private:
  KULLBACK_HD_OUTLINED static V afresh(double x, candidate_of<Family, V> model) {
    return Family::variate(x, model);
  }

  double edge_ = not_a_number;
  V end_ = 0;
};

/// For a family with a shape as its third parameter. Below -1 its density is infinite at the upper
/// end of its support, and a large shape has a spike at the lower.
struct search_with_moving_end : usual_search {
  static constexpr std::string_view collapse =
      "the likelihood has no maximum with shape > -1: it grows without bound as an end of the "
      "support closes on an observation. Fix the shape above -1, or bin the data";

  KULLBACK_HD static bool admits(values theta, parameter_set fixed, observed sample) {
    if (sample.empty() || (fixed.has(1) && fixed.has(2) && theta[2] > -1)) return true;
    const double outermost = sample.points[theta[2] < 0 ? sample.size - 1 : 0].at.x;
    const double room = 1 + theta[2] * (outermost - theta[0]) / theta[1];
    const bool spike = theta[2] > 1 && sample.points[0].at.x <= theta[0] + theta[1] &&
                       sample.within(theta[0], 1e6 * theta[1]) < 2;
    return theta[2] > -1 + 1e-4 && !(abs(room) < 1e-12) && !spike;
  }
};

/// The least scale that keeps an outcome at that `distance` from where t is 0 within |t| <=
/// `reach`, which has the sign of the distance.
KULLBACK_HD double scale_reaching(double distance, double reach, double shape) {
  return abs(shape) < 1e-9 ? distance / reach : distance * shape / expm1(shape * reach);
}

}  // namespace kullback::family
