#include "host/engine/models/family_handle.hpp"

#include <algorithm>

#include "host/engine/fail.hpp"
#include "host/engine/formulas/defined_family.hpp"
#include "kernels/families/list.hpp"

namespace kullback {
namespace {

/// A family's limit comes before it in the list.
template <class Limit, class Family>
family_limit limit_among(std::span<const family_handle> earlier) {
  constexpr int position = family::list::position_of<typename Limit::family>;
  static_assert(position < family::list::position_of<Family>);
  return {earlier[position], std::string(Limit::meaning), Limit::parameters};
}

template <family::distribution Family>
family_handle define(std::span<const family_handle> earlier) {
  family_definition family{
      .name = std::string(Family::name),
      .summary = std::string(Family::summary),
      .parameter_names = {},
      .alternative_name = {},
      .traits = family_traits::of<Family>(static_cast<int>(earlier.size())),
      .collapse = std::string(family::search_of<Family>::collapse),
      .truncated_limit = std::string(family::search_of<Family>::truncated_limit)};
  for (const family::parameter& each : Family::parameters)
    family.parameter_names.emplace_back(each.name);
  if constexpr (family::has_alternative<Family>)
    family.alternative_name = Family::alternative::parameter.name;
  if constexpr (family::has_limit<Family>)
    family.limits.push_back(limit_among<typename Family::limit, Family>(earlier));
  if constexpr (family::has_other_limit<Family>)
    family.limits.push_back(limit_among<typename Family::other_limit, Family>(earlier));
  return std::make_shared<const family_definition>(std::move(family));
}

std::span<const family_handle> built_in() {
  // Never destroyed, so that a result's names can be read while the program exits.
  static const auto& all = *[] {
    auto* table = new std::vector<family_handle>;
    family::list::for_each([&]<class Family>(Family) { table->push_back(define<Family>(*table)); });
    return table;
  }();
  return all;
}

std::string domain_text(const family_traits::parameter& parameter) {
  const family::domain& domain = parameter.domain;
  return fmt::format("{}{}{}, {}{}",
                     family::is_whole(parameter.role) ? "the whole numbers of " : "",
                     domain.includes_lower ? '[' : '(', domain.lower, domain.upper,
                     domain.includes_upper ? ']' : ')');
}

std::string parameters_text(const family_definition& family) {
  std::string text;
  for (int i = 0; i < family.count(); ++i) {
    text += fmt::format("{}{}", i > 0 ? ", " : "", family.parameter_names[i]);
    if (i == family.traits.alternative_position)
      text += fmt::format(" (or {})", family.alternative_name);
  }
  return text;
}

[[noreturn]] void refuse_name(std::string problem) {
  throw invalid_input({.cause = cause::unknown_name, .problem = std::move(problem)});
}

}  // namespace

family_info family_named(std::string_view name) {
  const family_definition& family = *find_family(name);
  const family::domain& ends = family.traits.support.ends;
  family_info info{
      family.name, family.summary, family.traits.discrete(), {}, {ends.lower, ends.upper}};
  for (int i = 0; i < family.count(); ++i) {
    const family_traits::parameter& usual = family.traits.parameters[i];
    info.parameters.push_back(
        {family.parameter_names[i], domain_text(usual),
         i == family.traits.alternative_position ? family.parameter(i, true) : "",
         family::is_given(usual.role)});
  }
  return info;
}

std::span<const family_info> families() {
  static const auto table = [] {
    std::vector<family_info> all;
    for (const family_handle& family : built_in()) all.push_back(family_named(family->key));
    return all;
  }();
  return table;
}

const family_handle& find_family(std::string_view name) {
  for (const family_handle& family : built_in()) {
    if (family->name == name) return family;
  }
  if (const family_handle* defined = find_defined(name)) return *defined;
  std::string known;
  for (const family_handle& family : built_in())
    known += fmt::format("{}{}", known.empty() ? "" : ", ", family->name);
  refuse_name(fmt::format("unknown family '{}': use one of {}", name, known));
}

parameter_values family_definition::named(const family::values& theta) const {
  parameter_values result;
  for (int i = 0; i < count(); ++i) result.push_back({parameter(i, theta.alternative), theta[i]});
  return result;
}

std::string family_definition::requirement(int position, bool use_alternative) const {
  return fmt::format("{} needs {} in {}", name, parameter(position, use_alternative),
                     domain_text(traits.at(position, use_alternative)));
}

double parameter_values::operator[](std::string_view name) const {
  for (const named_value& entry : *this) {
    if (entry.name == name) return entry.value;
  }
  refuse_name(fmt::format("there is no parameter '{}'", name));
}

parameter_match match_parameters(const family_definition& family,
                                 std::span<const std::string_view> names, bool complete) {
  parameter_match match;
  for (int source = 0; source < std::ssize(names); ++source) {
    const std::string_view name = names[source];
    int position = 0;
    while (position < family.count() && family.parameter(position, false) != name &&
           family.parameter(position, true) != name)
      ++position;
    if (position == family.count())
      refuse_name(fmt::format("{} has no parameter '{}': it takes {}", family.name, name,
                              parameters_text(family)));
    if (match.named.has(position)) {
      const std::string_view earlier = names[match.source[position]];
      if (earlier == name) fail("parameter {} is given twice", name);
      fail("{} takes {} or {}, not both", family.name, earlier, name);
    }
    match.named.add(position);
    match.source[position] = source;
    match.alternative |= family.parameter(position, false) != name;
  }
  for (int i = 0; complete && i < family.count(); ++i) {
    if (!match.named.has(i) && family.traits.parameters[i].role != family::role::first_count)
      fail("parameter {} is missing: {} takes {}", family.parameter_names[i], family.name,
           parameters_text(family));
  }
  return match;
}

}  // namespace kullback
