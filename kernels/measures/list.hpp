#pragma once

#include "kernels/measures/cross_entropy.hpp"
#include "kernels/measures/hellinger.hpp"
#include "kernels/measures/jeffreys.hpp"
#include "kernels/measures/js.hpp"
#include "kernels/measures/js_distance.hpp"
#include "kernels/measures/kl.hpp"
#include "kernels/measures/reverse_kl.hpp"
#include "kernels/measures/symmetric_chi2.hpp"
#include "kernels/measures/total_variation.hpp"
#include "kernels/type_list.hpp"

namespace kullback::measure {

/// Every measure. Jobs name one by its position here.
using list = type_list<kl, reverse_kl, jeffreys, js, js_distance, cross_entropy, hellinger,
                       total_variation, symmetric_chi2>;

/// Calls the visitor with the measure whose terms the one at `index` sums, so that kernels are
/// compiled once for each sum.
KULLBACK_EITHER_SIDE
template <class Visitor>
KULLBACK_HD void visit_sum(int index, const Visitor& visitor) {
  list::visit(index, [&](auto listed) { visitor(typename summed_by<decltype(listed)>::type{}); });
}

/// What the measure at a position does with its sum.
KULLBACK_HD finisher finisher_at(int index, double units_per_nat) {
  finisher found{};
  list::visit(index, [&](auto chosen) { found = finisher_of<decltype(chosen)>(units_per_nat); });
  return found;
}

}  // namespace kullback::measure
