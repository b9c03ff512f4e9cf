#pragma once

#include "kernels/families/cell_mass.hpp"
#include "kernels/families/normal.hpp"

namespace kullback::family {

struct normal_mixture {
  static constexpr std::string_view name = "normal_mixture";
  static constexpr std::string_view summary =
      "normal(mu1, sigma1) with chance `weight`, otherwise normal(mu2, sigma2)";
  static constexpr auto support = support_kind::real;
  static constexpr std::array parameters{
      parameter{"weight", unit}, parameter{"mu1", real, role::location},
      parameter{"sigma1", positive, role::width}, parameter{"mu2", real, role::location},
      parameter{"sigma2", positive, role::width}};
  static constexpr values example{{0.35, -2, 0.8, 3, 1.2}};

  template <class V>
  struct candidate {
    normal::candidate<V> first, second;
    V weight, log_first, log_second;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    return {normal::prepare<V>({{theta[1], theta[2]}}, from),
            normal::prepare<V>({{theta[3], theta[4]}}, from), theta[0], log(theta[0]),
            log1p(-theta[0])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return log_add(c.log_first + normal::log_pdf(at, c.first),
                   c.log_second + normal::log_pdf(at, c.second));
  }
  /// By component, since between the modes both of the mixture's own tails would cancel.
  template <class V>
  struct walk {
    mass_walk<normal, V> first, second;

    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from, const candidate<V>& c) {
      return log_add(c.log_first + first.log_mass(lower, upper, from, c.first),
                     c.log_second + second.log_mass(lower, upper, from, c.second));
    }
  };
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return c.weight * normal::survival(at, c.first) +
           (1 - c.weight) * normal::survival(at, c.second);
  }

  static constexpr auto optimum = optimum_kind::several;
  static values start(const window& data) {
    const moments &in = data.inside, &out = data.outside;
    if (out.share == 0) return {{0.5, in.mean, in.deviation / 2, in.mean, in.deviation * 2}};
    return {{in.share, in.mean, in.deviation, out.mean, out.deviation}};
  }
  static values ordered(values theta) {
    return theta[1] <= theta[3] ? theta
                                : values{{1 - theta[0], theta[3], theta[4], theta[1], theta[2]}};
  }
  /// Where each component lies. The likelihood grows without bound as one closes on a point.
  static std::array<range, 2> components(values theta) {
    return {{{theta[1] - 3 * theta[2], theta[1] + 3 * theta[2]},
             {theta[3] - 3 * theta[4], theta[3] + 3 * theta[4]}}};
  }

  static constexpr limit nested{
      "normal", "the data supports only one component, so the best fit is a normal"};
  static values from_nested(values theta) { return {{1, theta[0], theta[1], theta[0], theta[1]}}; }
};

}  // namespace kullback::family
