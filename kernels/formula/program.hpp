#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/families/family.hpp"
#include "kernels/formula/language/syntax.hpp"
#include "kernels/formula/numerics/operation_list.hpp"

// A formula, compiled: lists of steps that the CPU interprets and that become the GPU's source.

namespace kullback::formula {

#define KULLBACK_NAMED(name, operands, cost) name,
enum class operation : std::uint8_t {
  KULLBACK_FORMULA_OPERATIONS(KULLBACK_NAMED) constant,
  parameter,
  outcome
};
#undef KULLBACK_NAMED

struct operation_facts {
  std::string_view name;
  int operands, cost;
};
constexpr operation_facts facts_of(operation what) {
#define KULLBACK_FACTS(name, operands, cost) {#name, operands, cost},
  constexpr operation_facts table[] = {KULLBACK_FORMULA_OPERATIONS(KULLBACK_FACTS)};
#undef KULLBACK_FACTS
  return what < operation::constant ? table[static_cast<int>(what)] : operation_facts{"", 0, 0};
}

/// What a value depends on: a bit for each parameter, and this one.
using dependence = unsigned;
inline constexpr dependence on_outcome = 1U << max_parameters, on_parameters = on_outcome - 1;

struct step {
  operation what;
  std::array<int, 4> operands;  ///< Slots. Any beyond the operation's own are 0.
  dependence depends;
};

/// What depends on the candidate alone. Its slots are the parameters, the constants, and then one
/// for each step.
struct preparation {
  std::vector<double> constants;
  std::vector<step> steps;
  std::vector<dependence> depends;  ///< Of each slot.
};

/// What depends on the outcome too. Its slots are x, the inputs, and then one for each step.
struct routine {
  std::vector<int> inputs;  ///< Slots of the preparation.
  std::vector<step> steps;
  std::vector<int> outputs;

  int first_result() const { return 1 + static_cast<int>(inputs.size()); }
  bool is_input(int slot) const { return slot > 0 && slot < first_result(); }
  /// Of the steps that depend on any of these.
  int cost(dependence changed = ~0U) const {
    int total = 0;
    for (const step& each : steps)
      total += (each.depends & changed) != 0 ? facts_of(each.what).cost : 0;
    return total;
  }
};

/// A constant, plus some functions of x that each have a coefficient.
struct linear_form {
  int constant = 0;  ///< This and the coefficients are slots of the preparation.
  std::vector<int> coefficients;
  routine functions;
  std::vector<dependence> depends;  ///< Of each function.

  bool is_sufficient() const { return functions.cost(on_parameters) == 0; }
};

/// A family as its user stated it.
struct statement {
  expression density;
  std::optional<expression> cdf;
  family::outcomes support;
  std::vector<family::domain> domains;
  bool normalised;
};

/// What the search for a fit can learn from the formula's shape.
struct parameter_hints {
  family::parameter_set removed;        ///< By normalising.
  family::parameter_set locations;      ///< A feature of the density lies at each.
  family::parameter_set log_locations;  ///< The same at its exponential.
  int hidden_peaks = 0;                 ///< Terms of sums that can move about.
  bool has_kinks = false;               ///< Corners or steps that move with the parameters.
};

/// A density is a signed mantissa times the exponential of an exponent, so that neither overflows
/// and a sum needs no logarithm. *Landmarks* are outcomes at which it may have a peak, a corner or
/// a step, and at which a quadrature therefore starts a panel.
struct program {
  statement stated;
  preparation prepared;

  routine log_density;    ///< NaN where the density is negative.
  linear_form log_terms;  ///< The same, except that a 0 may make it NaN.
  /// The density as one number, which may overflow. Each term of a sum depends only on its own
  /// parameters.
  routine plain_density;
  /// The mantissa, the exponent, and then each of the first `summits` features.
  routine density;
  /// The mantissa and the exponent, in a slower form that holds far out in a tail.
  routine far_density;
  /// The `closed_edge` at x, if there is a closed form or the user gave a CDF.
  std::optional<routine> edges;

  std::vector<int> roots;         ///< Landmarks in closed form, as slots of the preparation.
  std::vector<routine> features;  ///< Each has its greatest value at a landmark.
  int summits = 0;                ///< How many of those are the exponents of terms.
  /// The slot of the size of the exponents' constant terms, which rounding is in proportion to.
  int size_of_terms = 0;
  /// Whether a discrete formula oscillates or jumps between whole numbers.
  bool only_at_whole_numbers = false;
  /// Whether any peak that it has shows from afar, so that no landmark is needed.
  bool hides_nothing = false;
  parameter_hints hints;

  int parameters() const { return static_cast<int>(stated.domains.size()); }
};

/// Throws `invalid_input` for a formula that is too involved.
program compile(statement stated);

}  // namespace kullback::formula
