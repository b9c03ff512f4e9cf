#pragma once

#include "kernels/families/logistic.hpp"

namespace kullback::family {

struct loglogistic {
  static constexpr std::string_view name = "loglogistic";
  static constexpr std::string_view summary = "log x is logistic(log scale, 1 / shape)";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"shape", positive},
                                         parameter{"scale", positive, role::typical}};
  static constexpr values example{{3, 8}};

  template <class V>
  struct candidate {
    logistic::candidate<V> of_log;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    return {{log_quotient(theta[1], V(from.x)), theta[0], quick_log(theta[0]) - from.log_x}};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return logistic::log_pdf({at.log_x, 0}, c.of_log) - at.log_x;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V by = s.log_growth;
    return -abs(by) * c.of_log.inverse_scale - by;
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    return logistic::tails({at.log_x, 0}, c.of_log);
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return logistic::survival({at.log_x, 0}, c.of_log);
  }

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    return {{1 / (m.log_deviation * logistic::scale_per_deviation), m.origin.x * exp(m.log_mean)}};
  }
};

}  // namespace kullback::family
