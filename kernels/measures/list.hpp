#pragma once

#include "kernels/measures/cross_entropy.hpp"
#include "kernels/measures/hellinger.hpp"
#include "kernels/measures/jeffreys.hpp"
#include "kernels/measures/js.hpp"
#include "kernels/measures/js_distance.hpp"
#include "kernels/measures/kl.hpp"
#include "kernels/measures/reverse_kl.hpp"
#include "kernels/measures/total_variation.hpp"
#include "kernels/type_list.hpp"

namespace kullback::measure {

/// Every measure. Jobs name one by its position here.
using list =
    type_list<kl, reverse_kl, jeffreys, js, js_distance, cross_entropy, hellinger, total_variation>;

/// What the measure at a position does with its sum.
KULLBACK_HD finisher finisher_at(int index, double units_per_nat) {
  finisher found{};
  list::visit(index, [&](auto chosen) { found = finisher_of<decltype(chosen)>(units_per_nat); });
  return found;
}

}  // namespace kullback::measure
