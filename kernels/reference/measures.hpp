#pragma once

#include <functional>
#include <optional>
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
struct textbook_measure {
  std::string_view name;
  std::function<real(bin p, bin q)> term;
  bool has_unit = true;
  bool rooted = false;        ///< The result is the root of the sum, and the bound is on the sum.
  bool linear_bound = false;  ///< The bound is r D + e.
  std::optional<real> order = {};  ///< Of Renyi's divergence, which is not the sum of its terms.

  static textbook_measure of(measure_choice measure);

  bounded finish(real sum, double units_per_nat, tolerance allowed) const;

  template <class T>
  bounded operator()(const histogram<T>& p, const histogram<T>& q, double units_per_nat = 1,
                     tolerance allowed = rowwise_tolerance<T>) const {
    allowed.e *= std::max(p.allowance(), q.allowance());
    return finish(in_nats(p, q), units_per_nat, allowed);
  }

  /// The last bin stands for `repeats` equal ones.
  template <class P, class Q>
  real in_nats(const P& p, const Q& q, real repeats = 1) const {
    const auto size = static_cast<std::int64_t>(p.size());
    careful_sum sum;
    for (std::int64_t index = 0; index < size; ++index)
      sum.add((index + 1 < size ? 1 : repeats) * term(p[index], q[index]));
    if (!order) return sum.value();
    std::vector<real> logs(size);
    for (std::int64_t index = 0; index < size; ++index)
      logs[index] = log_of_power(p[index], q[index]);
    logs.back() += std::log(repeats);
    return renyi_of(sum.value(), logs);
  }

 private:
  real log_of_power(bin p, bin q) const;
  real renyi_of(real sum, const std::vector<real>& logs) const;
};

}  // namespace kullback::reference
