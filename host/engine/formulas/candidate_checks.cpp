#include "host/engine/formulas/candidate_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/cpu/formula_values.hpp"

namespace kullback {
namespace {

/// Twice the error of a sum, and room for a constant that was typed with ten digits.
constexpr double claim_tolerance = 2e-9;

diagnosis diagnosis_of(const formula::integral& found) {
  constexpr finding findings[] = {finding::none, finding::formula_diverges,
                                  finding::formula_negative, finding::formula_undefined,
                                  finding::formula_inaccurate};
  return {findings[static_cast<int>(found.trouble)], 0, found.where};
}

}  // namespace

diagnosis check_total(const family_definition& family, const family::values& theta, range covered) {
  return diagnosis_of(cpu::formulas().integrate(family.defined->program, theta, covered, {}));
}

diagnosis why_at_fault(const family_definition& family, const family::values& theta, range covered,
                       const cell_table& data, std::int64_t set) {
  if (const diagnosis found = check_total(family, theta, covered)) return found;
  const formula::program& program = family.defined->program;
  const cell_set& own = data.sets[set];
  for (const point& seen : std::span(data.points_of(own), own.points)) {
    const double x = seen.at.x;
    double level = 0;
    cpu::formulas().log_densities(program, theta, {&x, 1}, &level);
    if (level < math::infinity || x < covered.lower || x > covered.upper) continue;
    if (level == math::infinity) return {finding::formula_infinite, 0, x};
    const double beside = family.traits.discrete() ? x + 1 : x + 1e-9 * std::max(std::abs(x), 1e-9);
    const diagnosis near = check_total(family, theta, {x, beside});
    return {near.found == finding::formula_negative ? near.found : finding::formula_undefined, 0,
            x};
  }
  for (const interval& cell : std::span(data.intervals_of(own), own.intervals)) {
    const range inside{std::max(cell.lower.x, covered.lower),
                       std::min(cell.upper.x, covered.upper)};
    if (const diagnosis found = check_total(family, theta, inside)) return found;
  }
  return {finding::formula_inaccurate, 0, math::not_a_number};
}

diagnosis check_claims(const family_definition& family, const family::values& theta,
                       formula::bulk expected) {
  const formula::program& program = family.defined->program;
  if (!program.stated.normalised && !program.stated.cdf) return {};
  const cpu::formula_values& values = cpu::formulas();
  const range support{program.stated.support.ends.lower, program.stated.support.end()};
  const formula::integral total = values.integrate(program, theta, support, expected);
  if (total.trouble == formula::trouble::inaccurate) return {};
  if (total.trouble != formula::trouble::none) return diagnosis_of(total);
  const double tolerance = claim_tolerance + 10 * values.rounding(program, theta);
  if (program.stated.normalised && !(std::abs(total.log) < tolerance))
    return {finding::formula_not_normalised, 0, std::exp(total.log)};

  if (!program.stated.cdf) return {};
  // A CDF may be that of the formula as written, or as normalised.
  const double whole = program.stated.normalised ? 1 : values.closed_mass(program, theta, support);
  for (const double share : {0., 0.25, 0.5, 0.75, 1.}) {
    double x = expected.lower + share * expected.width();
    if (family.traits.discrete()) x = std::floor(x) + 1;
    if (!(x > support.lower && x < support.upper)) continue;
    const double exact =
        std::exp(values.integrate(program, theta, {support.lower, x}, expected).log - total.log);
    const double claimed = values.closed_mass(program, theta, {support.lower, x}) / whole;
    if (std::abs(claimed - exact) > tolerance)
      return {finding::formula_has_other_cdf, 0, x - (family.traits.discrete() ? 1 : 0),
              claimed - exact};
  }
  return {};
}

fault fault_of_candidate(const diagnosis& why, const family_definition& family,
                         const family::values& theta, std::int64_t index) {
  const char* total = family.traits.discrete() ? "sum" : "integral";
  const std::string at =
      std::isnan(why.first)
          ? ""
          : fmt::format(" {} x = {:g}", std::isinf(why.first) ? "towards" : "at", why.first);
  std::string rule, problem;
  switch (why.found) {
    case finding::formula_diverges:
      rule = fmt::format("must have a finite {}", total);
      problem = fmt::format("its {} diverges{}", total, at);
      break;
    case finding::formula_negative:
      rule = "must not be negative";
      problem = "it is negative" + at;
      break;
    case finding::formula_undefined:
      rule = "must be a number on all its support";
      problem = fmt::format("it is NaN{}; narrow the support, or make it 0 there with where()", at);
      break;
    case finding::formula_infinite:
      rule = "must be finite at each observation";
      problem = fmt::format("it is infinite{}; bins are fine", at);
      break;
    case finding::formula_not_normalised:
      rule = "is declared normalised";
      problem = fmt::format("its {} is {:.12g}, not 1", total, why.first);
      break;
    case finding::formula_has_other_cdf:
      rule = "must agree with its cdf";
      problem = fmt::format("the cdf is off by {:.3g}{}", why.second, at);
      break;
    default:
      rule = "must be normalised to 1e-9";
      problem = fmt::format(
          "its {} cannot be found so accurately{}: it falls too slowly, oscillates or loses its "
          "digits",
          total, at);
  }
  std::string values;
  for (const auto& [name, value] : family.named(theta))
    values += fmt::format("{}{} = {}", values.empty() ? "" : ", ", name, value);
  rule = fmt::format("{} {}", family.name == "formula" ? "the formula" : family.name, rule);
  if (index >= 0 && !values.empty())
    return {cause::bad_candidate,
            {},
            index,
            -1,
            why.first,
            fmt::format("{}, where {}", values, problem),
            rule};
  return {.problem = fmt::format("{}, but {}{}", rule, values.empty() ? "" : "with " + values + " ",
                                 problem)};
}

}  // namespace kullback
