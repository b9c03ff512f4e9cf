#pragma once

#include "kernels/measures/list.hpp"
#include "kernels/measures/normalising.hpp"

// The second way to the result of a measure that `defers`. A row's exponents are totalled as logits
// are, so that the totals of chunks merge as theirs do.

namespace kullback::measure {

KULLBACK_HD renyi deferring(measure_choice chosen) {
  return with_parameter<renyi>(chosen.parameter);
}

KULLBACK_HD row_format exponent_format(measure_choice chosen) {
  return {.logits = true, .inverse_temperature = deferring(chosen).span()};
}

KULLBACK_HD double deferred_result(const comparison_rules& rules, row_total exponents) {
  return rules.units_per_nat *
         deferring(rules.measure).from_exponents(exponents.shift, exponents.sum);
}

}  // namespace kullback::measure
