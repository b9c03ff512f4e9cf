#pragma once

#include <cmath>
#include <string_view>

#include "host/io/options.hpp"

namespace kullback::io {

/// The numbers that a column may hold. Each rule accepts every whole number from 0 up.
enum class value_rule { edge, finite, logit, weight, count, natural };

/// What is wrong with `value`, to follow it in a message; or nothing.
inline std::string_view objection(value_rule rule, double value) {
  using enum value_rule;
  if (std::isnan(value)) return "is not a number";
  if (rule == edge || (rule == logit && value < 0)) return {};
  if (std::isinf(value)) return "is infinite";
  if (rule == finite || rule == logit) return {};
  if (value < 0) {
    return rule == natural ? "is negative, but a discrete family takes whole numbers from 0"
                           : "is negative, which a count or weight cannot be";
  }
  if (rule == weight || value == std::floor(value)) return {};
  return rule == natural ? "is fractional, but a discrete family takes whole numbers from 0"
                         : "is fractional, which a count cannot be";
}

/// The objection to a value that has one, and any option that would admit the value.
inline std::string explain(value_rule rule, double value, const read_options& options) {
  std::string words(objection(rule, value));
  if (rule != value_rule::count || !objection(value_rule::weight, value).empty()) return words;
  return words + "; for proportions, name the column with " + options.spell(option::weights);
}

}  // namespace kullback::io
