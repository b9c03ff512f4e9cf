#pragma once

#include <cmath>
#include <string_view>

#include "host/text/numbers.hpp"
#include "kullback/terms.hpp"

/// Censored observations as people write them in cells.
namespace kullback::text {

/// How a true value stands to the number that is written.
enum class bound { exact, at_least, above, at_most, below };

/// Takes the sign off a cell such as "<0.5", ">= 500" or "12+".
inline bound take_bound(std::string_view& cell) {
  const bound found = take_prefix(cell, {">=", "≥"}) || take_suffix(cell, {" +", "+"})
                          ? bound::at_least
                      : take_prefix(cell, {"<=", "≤"}) ? bound::at_most
                      : take_prefix(cell, {">"})       ? bound::above
                      : take_prefix(cell, {"<"})       ? bound::below
                                                       : bound::exact;
  while (found != bound::exact && take_prefix(cell, {" ", "\u00A0"})) continue;
  return found;
}

inline std::string_view without_bound(std::string_view cell) {
  take_bound(cell);
  return cell;
}

/// Whether a cell is a number with such a sign, under either decimal mark.
inline bool is_limit(std::string_view cell) {
  return take_bound(cell) != bound::exact && (parse_number(cell, '.') || parse_number(cell, ','));
}

/// The least and the greatest that the value may be. Leaving out the number itself matters to a
/// discrete family, so a whole one is passed by the least step.
inline range limits_of(bound kind, double number) {
  const auto beside = [=](double way) {
    return number == std::floor(number) ? std::nextafter(number, way) : number;
  };
  if (kind == bound::exact) return {number, number};
  if (kind == bound::at_least) return {number, HUGE_VAL};
  if (kind == bound::at_most) return {-HUGE_VAL, number};
  return kind == bound::above ? range{beside(HUGE_VAL), HUGE_VAL}
                              : range{-HUGE_VAL, beside(-HUGE_VAL)};
}

}  // namespace kullback::text
