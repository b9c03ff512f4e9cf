#pragma once

#include "kernels/math/log_space.hpp"

namespace kullback {

/// How continuous observations become points, one at a time or a vector of them.
struct point_rule {
  double total, centre, log_weight;
  double origin;  ///< 0 where the family takes no logarithms.

  template <class V>
  KULLBACK_HD V x(V value) const {
    return value - centre;
  }
  template <class V>
  KULLBACK_HD V log_x(V value) const {
    return origin > 0 ? math::log_quotient(value, V(origin)) : V(-math::infinity);
  }
  template <class V>
  KULLBACK_HD V weight(V count) const {
    return count / total;
  }
};

}  // namespace kullback
