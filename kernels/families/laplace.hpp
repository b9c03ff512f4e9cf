#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/compensated.hpp"

namespace kullback::family {

struct laplace {
  static constexpr std::string_view name = "laplace";
  static constexpr std::string_view summary = "two exponential tails that meet in a peak";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"location", real, role::location},
                                         parameter{"scale", positive}};
  static constexpr values example{{5, 1.5}};

  template <class V>
  struct candidate {
    V location, inverse_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], 1 / theta[1], -ln2 - quick_log(theta[1])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return c.offset - abs(at.x - c.location) * c.inverse_scale;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return -abs(s.by) * c.inverse_scale;
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.location) * c.inverse_scale, far = 0.5 * from_log(-abs(z)).value;
    return select(z > 0, far, 1 - far);
  }
  /// A cell's parts on each side of the peak are added, since no quadrature would see the kink.
  template <class V>
  struct walk {
    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin, const candidate<V>& c) {
      if (!(upper.x > lower.x)) return -infinity;
      const V width = upper.x - lower.x, before = c.location - lower.x,
              after = upper.x - c.location;
      const auto share = [&](V distance) {
        return -expm1_of_moderate(max(-min(max(distance, V(0)), width) * c.inverse_scale, V(-60)));
      };
      return quick_log(share(before) + share(after)) - ln2 +
             min(min(before, after), V(0)) * c.inverse_scale;
    }
  };

  struct likelihood {
    template <class V>
    KULLBACK_HD static V shared_term(const moments&, outcome at, V location) {
      return abs(at.x - location);
    }
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta, V sum) {
      const candidate<V> c = prepare(theta, data.origin);
      return sum * c.inverse_scale - c.offset;
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    return {{data.inside.median, data.inside.deviation / std::numbers::sqrt2}};
  }
  struct search : usual_search {
    static constexpr int kinked = 0;
    static constexpr bool kinks_at_observations = true;
    KULLBACK_HD static double error_at_kink(const values& theta) { return theta[1]; }
    /// The median. Where two values have an equal claim, all between them are as likely.
    KULLBACK_HD static double kink_of(const moments& data, observed sample) {
      compensated lead{-data.share / 2};
      std::int64_t i = 0;
      for (; i + 1 < sample.size; ++i) {
        lead += sample.points[i].weight;
        if (lead.value() > -1e-14) break;
      }
      const double x = sample.points[i].at.x;
      return i + 1 < sample.size && lead.value() < 1e-14 ? x + (sample.points[i + 1].at.x - x) / 2
                                                         : x;
    }
  };
};

}  // namespace kullback::family
