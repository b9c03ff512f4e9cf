#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kullback/export.hpp"
#include "kullback/terms.hpp"

namespace kullback {

struct parameter_domain {
  std::string name;
  range domain;  ///< Without its ends, which may be infinite.
};

/// A family of distributions, given by a formula.
struct family_formula {
  /// The mass or density at x, up to a constant factor.
  std::string formula;
  std::vector<parameter_domain> parameters;
  /// With its finite ends. By default all numbers or, if it is discrete, the whole ones from 0 up.
  std::optional<range> support = {};
  bool discrete = false;
  std::string name = "formula";
  /// Whether the formula sums or integrates to 1 as it stands. That is checked on some candidates.
  bool normalised = false;
  /// A formula for P(X <= x), if one is known. It makes bins quicker, and is checked likewise.
  std::optional<std::string> cdf = {};
  /// Where a fit starts. With every parameter here, it looks for no other minimum.
  std::map<std::string, double, std::less<>> start = {};
};

/// Compiles the formula, and returns the name under which this process knows the family from now
/// on: the given one, with "#2" and so on added if another formula has it. Throws `invalid_input`.
KULLBACK_API const std::string& define(const family_formula& family);

}  // namespace kullback
