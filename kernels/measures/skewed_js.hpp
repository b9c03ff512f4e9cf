#pragma once

#include "kernels/measures/kl.hpp"

namespace kullback::measure {

/// B KL(p || m) + (1 - B) KL(q || m) with m = B p + (1 - B) q.
struct skewed_js : defaults {
  static constexpr std::string_view name = "js:B";
  static constexpr std::string_view summary = "js with the weight B on p and 1 - B on q";
  static constexpr bool symmetric = false;
  static constexpr double largest_sum = math::ln2;

  double weight;

  static constexpr std::string_view domain = "above 0 and below 1";
  constexpr bool is_in_domain() const { return weight > 0 && weight < 1; }
  /// The measure that has no parameter and is this one, if there is one.
  constexpr std::string_view special_case() const { return weight == 0.5 ? "js" : ""; }

  /// The mixture minimises this sum, so rounding it costs only the square of that error.
  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    using namespace math;
    const V of_p = V(weight), of_q = V(1 - weight);
    const V mixture = floored(select(p == q, p, mul_add(of_p, p, of_q * q)));
    return mul_add(of_p, kl{}.term(p, mixture), of_q * kl{}.term(q, mixture));
  }
};

}  // namespace kullback::measure
