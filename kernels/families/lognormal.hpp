#pragma once

#include "kernels/families/normal.hpp"

namespace kullback::family {

struct lognormal {
  static constexpr std::string_view name = "lognormal";
  static constexpr std::string_view summary = "log x is normal(mu, sigma)";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"mu", real}, parameter{"sigma", positive}};
  static constexpr values example{{0.8, 0.6}};

  template <class V>
  struct candidate {
    normal::candidate<V> of_log;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    candidate<V> c{
        normal::prepare<V>({{theta[0] - from.log_x - from.log_residual, theta[1]}}, from)};
    c.of_log.log_peak -= from.log_x;
    return c;
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return normal::log_pdf({at.log_x, 0}, c.of_log) - at.log_x;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin from) {
    const V start = log_quotient(s.from, V(from.x)), by = s.log_growth;
    return normal::log_change<V>({start, start + by, by, V(0)}, c.of_log, from) - by;
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    return normal::tails({at.log_x, 0}, c.of_log);
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return normal::survival({at.log_x, 0}, c.of_log);
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      const normal::candidate<V> c = prepare(theta, data.origin).of_log;
      return normal::mean_loss(data.log_mean - c.mu, data.log_deviation, c) + data.log_mean;
    }
  };

  struct search : usual_search {
    static constexpr std::string_view truncated_limit = "a power law (pareto)";
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) {
    return {{data.inside.origin.log_x + data.inside.log_mean, data.inside.log_deviation}};
  }
};

}  // namespace kullback::family
