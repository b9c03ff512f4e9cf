#pragma once

#include <string_view>

#include "kernels/reference/histogram.hpp"

namespace kullback::reference {

/// The r and e of the error bound r D + e sqrt(D) + e^2.
struct tolerance {
  double r;
  double e;
};
template <class T>
inline constexpr tolerance rowwise_tolerance = sizeof(T) == 4 ? tolerance{1e-5, 1e-6}
                                                              : tolerance{1e-12, 4e-15};
template <class T>
inline constexpr tolerance pairwise_tolerance = sizeof(T) == 4 ? tolerance{1e-4, 1e-6}
                                                               : tolerance{1e-10, 4e-15};

/// A result, and how far from it a back end's may lie.
struct bounded {
  real value;
  double bound;
};

/// A measure as the textbook gives it.
struct formula {
  std::string_view name;
  real (*term)(bin p, bin q);
  bool has_unit = true;
  bool rooted = false;        ///< The result is the root of the sum, and the bound is on the sum.
  bool linear_bound = false;  ///< The bound is r D + e.

  /// One bin's term, in the caller's unit.
  real contribution(bin p, bin q, double units_per_nat) const;
  bounded finish(real sum, double units_per_nat, tolerance allowed) const;

  template <class T>
  bounded operator()(const histogram<T>& p, const histogram<T>& q, double units_per_nat = 1,
                     tolerance allowed = rowwise_tolerance<T>) const {
    careful_sum sum;
    for (std::int64_t index = 0; index < p.size(); ++index) sum.add(term(p[index], q[index]));
    allowed.e *= static_cast<double>(std::max(p.logit_scale(), q.logit_scale()));
    return finish(sum.value(), units_per_nat, allowed);
  }
};

const formula& formula_of(measure_choice measure);

}  // namespace kullback::reference
