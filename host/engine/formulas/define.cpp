#include <algorithm>
#include <list>
#include <mutex>

#include "host/engine/fail.hpp"
#include "host/engine/formulas/defined_family.hpp"
#include "host/engine/models/wording.hpp"
#include "kernels/cpu/formula_values.hpp"

namespace kullback {
namespace {

void log_pdfs(const formula::program& program, const family::values& theta, double first,
              double* out, int count) {
  for (int i = 0; i < count; ++i) out[i] = first + i;
  cpu::formulas().log_densities(program, theta, std::span(out, count), out);
}

void log_masses(const formula::program& program, const family::values& theta, const double* edges,
                double* out, int count) {
  const family::outcomes& support = program.stated.support;
  for (int i = 0; i < count; ++i) {
    const range cell{std::max(edges[i], support.ends.lower), std::min(edges[i + 1], support.end())};
    out[i] = cell.lower >= cell.upper ? -math::infinity
             : program.stated.cdf     ? math::not_a_number
                                      : std::log(cpu::formulas().closed_mass(program, theta, cell));
    if (std::isnan(out[i])) out[i] = cpu::formulas().integrate(program, theta, cell, {}).log;
  }
}

family::outcomes support_of(const family_formula& given) {
  range ends = given.support.value_or(range{given.discrete ? 0 : -math::infinity, math::infinity});
  if (!(ends.lower < ends.upper))
    fail("the support from {} to {} is empty", ends.lower, ends.upper);
  for (const double end : {ends.lower, ends.upper}) {
    if (given.discrete && std::isfinite(end) && (end != std::floor(end) || std::abs(end) > 0x1p52))
      fail("a discrete support ends at whole numbers up to 2^52, or at infinity, not at {}", end);
  }
  return {{ends.lower, ends.upper, std::isfinite(ends.lower), std::isfinite(ends.upper)},
          given.discrete};
}

void check_name(std::string_view name) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (name.empty() || name.size() > 200 || std::ranges::any_of(name, is_control))
    fail("a family's name must be one line of 1 to 200 bytes");
  if (name == "discrete" || name == "continuous" ||
      std::ranges::count(families(), name, &family_info::name) > 0)
    fail("the name '{}' is taken by a built-in family or group of them: choose another", name);
}

/// Results are tables, in which each parameter has several fields beside the others.
void check_fields(const family_definition& family) {
  std::vector<std::string> of_fit, of_sweep;
  const auto name = [&](int i) { return family.parameter(i, false); };
  fit_record().fields(family.traits, family.count(), field_namer(of_fit, name));
  sweep_record().fields(family.traits, field_namer(of_sweep, name));
  for (const std::string& parameter : family.parameter_names) {
    if (std::ranges::count(family.parameter_names, parameter) > 1)
      fail("parameter {} is given twice", parameter);
    if (std::ranges::count(of_fit, parameter) > 1 || std::ranges::count(of_sweep, parameter) > 1 ||
        parameter == "message" || parameter == "error")
      fail("a parameter cannot be called {}, which is a field of the results", parameter);
  }
}

formula::statement read(const family_formula& given, const family_definition& family) {
  formula::statement stated{formula::parse(given.formula, family.parameter_names, "the formula"),
                            {},
                            family.traits.support,
                            {},
                            given.normalised};
  if (given.cdf) stated.cdf = formula::parse(*given.cdf, family.parameter_names, "the cdf");
  for (int i = 0; i < family.count(); ++i) {
    stated.domains.push_back(family.traits.parameters[i].domain);
    const auto is_it = [=](const formula::part& each) {
      return each.what == formula::symbol::parameter && each.index == i;
    };
    if (std::ranges::none_of(stated.density, is_it))
      fail("the formula does not use the parameter {}, so no data could identify it",
           family.parameter_names[i]);
  }
  return stated;
}

/// An exposure multiplies a positive parameter that is named as a mean.
int exposed_position(const family_definition& family) {
  for (const std::string_view name : {"mean", "lambda", "mu", "rate"}) {
    for (int i = 0; family.traits.discrete() && i < family.count(); ++i) {
      const family::domain& domain = family.traits.parameters[i].domain;
      if (family.parameter_names[i] == name && domain.lower == 0 && !domain.has_upper()) return i;
    }
  }
  return -1;
}

family_definition describe(const family_formula& given) {
  check_name(given.name);
  if (std::ssize(given.parameters) > max_parameters)
    fail("a family has at most {} parameters, not {}", max_parameters, given.parameters.size());
  family_definition family{
      .name = given.name,
      .summary = given.formula,
      .parameter_names = {},
      .alternative_name = {},
      .traits = {.code = -1,
                 .support = support_of(given),
                 .optimum = family::optimum_kind::several},
      .collapse =
          "the likelihood has no maximum: it grows without bound as a peak closes on an "
          "observation. Narrow a domain, fix a parameter or bin the data",
      .truncated_limit = {}};
  for (const auto& [name, domain] : given.parameters) {
    if (name == "x") fail("a parameter cannot be called x, which is the outcome");
    if (!formula::is_name(name) || name[0] == '_')
      fail("parameter {} needs a name of letters, digits and underscores that starts with a letter",
           family.count() + 1);
    if (!(domain.lower < domain.upper))
      fail(
          "the domain of {} from {} to {} is empty; to hold a parameter at one value, fix it in "
          "the call",
          name, domain.lower, domain.upper);
    family.parameter_names.push_back(name);
    family.traits.parameters[family.traits.count++] = {{domain.lower, domain.upper},
                                                       family::role::none};
  }
  family.traits.exposed_position = exposed_position(family);
  check_fields(family);
  return family;
}

/// All that tells one definition from another.
std::string text_of(const family_formula& given, const family::outcomes& support) {
  std::string text =
      fmt::format("{}\n{} {} {} {} {}", given.name, support.ends.lower, support.ends.upper,
                  given.discrete, given.normalised, given.cdf.has_value());
  for (const auto& [name, domain] : given.parameters)
    text += fmt::format(" {}:{}:{}", name, domain.lower, domain.upper);
  for (const auto& [name, value] : given.start) text += fmt::format(" {}={}", name, value);
  return fmt::format("{}\n{} {}{}", text, given.formula.size(), given.formula,
                     given.cdf.value_or(""));
}

struct registry {
  std::mutex lock;
  std::list<defined_family> families;
  std::map<std::string, family_handle, std::less<>> by_key;
  std::map<std::string, const std::string*> by_text;
  std::map<std::string, int> namesakes;

  /// Never destroyed, since results point at its names.
  static registry& get() {
    static auto& only = *new registry;
    return only;
  }
};

}  // namespace

const family_handle* find_defined(std::string_view key) {
  registry& all = registry::get();
  const std::lock_guard guard(all.lock);
  const auto found = all.by_key.find(key);
  return found != all.by_key.end() ? &found->second : nullptr;
}

const std::string& define(const family_formula& given) {
  family_definition family = describe(given);
  registry& all = registry::get();
  const std::string text = text_of(given, family.traits.support);
  const std::lock_guard guard(all.lock);
  if (const auto known = all.by_text.find(text); known != all.by_text.end()) return *known->second;

  defined_family made{given, formula::compile(read(given, family))};
  for (const auto& [name, value] : given.start) {
    const std::string_view names[] = {name};
    const int position = std::countr_zero(match_parameters(family, names, false).named.bits);
    if (!accepts(family.traits.parameters[position], value))
      fail("{}, but it starts at {}", family.requirement(position, false), value);
    made.has_start.add(position);
    made.start.at[position] = value;
  }
  defined_family& kept = all.families.emplace_back(std::move(made));
  kept.formulas = {&kept.program, log_pdfs, log_masses};
  family.defined = &kept;
  family.traits.defined = &kept.formulas;
  family.traits.has_moving_ends = kept.program.hints.has_kinks;
  for (family.key = given.name; all.by_key.contains(family.key);)
    family.key = fmt::format("{}#{}", given.name, 1 + ++all.namesakes[given.name]);
  const std::string key = family.key;
  const family_handle& handle = all.by_key[key] =
      std::make_shared<const family_definition>(std::move(family));
  return *(all.by_text[text] = &handle->key);
}

}  // namespace kullback
