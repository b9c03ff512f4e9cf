#pragma once

#include "kernels/families/far_tail.hpp"
#include "kernels/families/normal.hpp"

namespace kullback::family {

struct normal_mixture {
  static constexpr std::string_view name = "normal_mixture";
  static constexpr std::string_view summary =
      "normal(mu1, sigma1) with chance `weight`, otherwise normal(mu2, sigma2)";
  static constexpr outcomes support{real};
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
  /// Far out, it is a mixture of the truncated components.
  template <class V>
  struct truncated {
    using mask = decltype(V() < V());

    KULLBACK_HD truncated(const candidate<V>& c, origin from, outcome lower, outcome upper, V end,
                          mask wanted)
        : first(c.first, from, lower, upper, end, wanted),
          second(c.second, from, lower, upper, end, wanted) {
      log_odds = c.log_first - c.log_second +
                 (log_mass_of<normal, V>(lower, upper, from, c.first) -
                  log_mass_of<normal, V>(lower, upper, from, c.second));
    }

    KULLBACK_HD mask serves() const { return first.serves() && second.serves(); }
    KULLBACK_HD V log_pdf(double x) const { return mixed(first.log_pdf(x), second.log_pdf(x)); }
    KULLBACK_HD V log_mass(double lower, double upper, double negligible) const {
      return mixed(first.log_mass(lower, upper, negligible),
                   second.log_mass(lower, upper, negligible));
    }
    KULLBACK_HD V mixed(V a, V b) const {
      return log_add(a - log_add(V(0), -log_odds), b - log_add(V(0), log_odds));
    }

    far_tail<normal, V> first, second;
    V log_odds;
  };
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return mul_add(c.weight, normal::survival(at, c.first),
                   (1 - c.weight) * normal::survival(at, c.second));
  }

  static constexpr auto optimum = optimum_kind::several;
  KULLBACK_HD static values start(const data_part& data) {
    const moments &in = data.inside, &out = data.outside;
    if (out.share == 0) return {{0.5, in.mean, in.deviation / 2, in.mean, in.deviation * 2}};
    return {{in.share, in.mean, in.deviation, out.mean, out.deviation}};
  }
  struct search : usual_search {
    static constexpr bool has_components = true;
    static constexpr std::string_view collapse =
        "each optimum with two components collapses onto a point";

    KULLBACK_HD static values ordered(values theta) {
      return theta[1] <= theta[3] ? theta
                                  : values{{1 - theta[0], theta[3], theta[4], theta[1], theta[2]}};
    }
    /// Each component must spread over several distinct values. One that covers only a handful and
    /// is far narrower than the other is a chance cluster.
    KULLBACK_HD static bool admits(values theta, parameter_set fixed, observed sample) {
      // With parameters fixed the components cannot be swapped into order afterwards.
      if (!fixed.empty() && !(fixed.has(1) && fixed.has(3)) && theta[1] > theta[3]) return false;
      if (sample.empty() || (fixed.has(2) && fixed.has(4))) return true;
      const auto holds = [&](double mu, double sigma, double other_sigma) {
        return sample.within(mu, 3 * sigma) >= (20 * sigma < other_sigma ? 12 : 3);
      };
      return holds(theta[1], theta[2], theta[4]) && holds(theta[3], theta[4], theta[2]);
    }
  };

  struct limit {
    using family = normal;
    static constexpr std::string_view meaning =
        "the data supports only one component, so the best fit is a normal";
    static constexpr std::array parameters{tends_to(1), becomes(0), becomes(1), becomes(0),
                                           becomes(1)};
  };
};

}  // namespace kullback::family
