#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/families/domain.hpp"

// A formula as it was written. This is all that the reference shares with the other back ends.

namespace kullback::formula {

inline constexpr int most_characters = 4000, most_nesting = 60, most_parts = 1000;

// clang-format off
enum class symbol {
  number, outcome, parameter,
  add, subtract, multiply, divide, power, negate,
  less, less_equal, equal, not_equal,
  exp, log, log1p, expm1, sqrt, abs, sin, cos, tan, atan, tanh,
  gamma, lgamma, beta, choose, erf, erfc, min, max, where,
  pdf, cdf,
  // Only in the formulas of the built-in families.
  gamma_tail, beta_tail, beta_binomial_tail, log_zeta,
};
// clang-format on

struct part {
  symbol what;
  std::vector<int> operands = {};  ///< Earlier parts.
  double number = 0;
  int index = 0;  ///< Of a parameter, or of a built-in family.
};

/// The last part is the whole.
using expression = std::vector<part>;

/// A built-in family, whose NAME_pdf and NAME_cdf a formula may call.
struct callable_family {
  std::string_view name;
  family::outcomes support;
  std::vector<std::string_view> parameter_names;
  std::vector<family::domain> domains;
};
std::span<const callable_family> callable_families();

enum class dialect { user, built_in };

/// Throws `invalid_input` with the column and the cause. `subject` opens the message.
expression parse(std::string_view text, std::span<const std::string> parameters,
                 std::string_view subject, dialect words = dialect::user);

/// Whether a formula would read the text as one name.
bool is_name(std::string_view text);

}  // namespace kullback::formula
