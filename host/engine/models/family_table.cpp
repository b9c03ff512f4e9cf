#include "host/engine/models/family_table.hpp"

#include <algorithm>

#include "host/engine/fail.hpp"
#include "kernels/families/cell_mass.hpp"
#include "kernels/families/list.hpp"
#include "kernels/families/summary.hpp"

namespace kullback {
namespace {

template <class Family>
family_entry entry_of(int index) {
  family_entry entry{index, Family::name, Family::support, Family::parameters};
  entry.from_moments = family::from_moments<Family>;
  entry.anchored = family::anchored<Family>;
  entry.has_shared_term = family::has_shared_term<Family>;
  entry.shares_by_first = requires { Family::shares_by_first; };
  entry.log_pdf = [](const family::values& theta, family::origin from, double first,
                     std::span<double> out) {
    const auto model = Family::prepare(theta, from);
    family::pdf_walk<Family, double> walk;
    for (double& value : out) value = walk.pdf(from.place(first++), model).log;
  };
  entry.log_mass = [](const family::values& theta, family::origin from, double lower,
                      double upper) {
    return family::log_mass_of<Family, double>(from.place(lower), from.place(upper), from,
                                               Family::prepare(theta, from));
  };
  entry.optimum = Family::optimum;
  entry.start = Family::start;
  if constexpr (requires { Family::alternative; }) {
    entry.alternative = Family::alternative;
    entry.from_alternative = Family::from_alternative;
  }
  if constexpr (requires { Family::components; }) {
    entry.components = Family::components;
    entry.ordered = Family::ordered;
  }
  if constexpr (requires { Family::core; }) entry.core = Family::core;
  if constexpr (requires { Family::nested; }) {
    entry.nested = Family::nested;
    entry.from_nested = Family::from_nested;
  }
  return entry;
}

std::span<const family_entry> entries() {
  static const auto table = [] {
    std::vector<family_entry> all;
    family::list::for_each([&]<class Family>(Family) {
      all.push_back(entry_of<Family>(static_cast<int>(all.size())));
    });
    return all;
  }();
  return table;
}

std::string domain_text(const family::parameter& parameter) {
  const family::domain& domain = parameter.domain;
  return fmt::format("{}{}{}, {}{}",
                     parameter.role == family::role::trials ? "the whole numbers of " : "",
                     domain.includes_lower ? '[' : '(', domain.lower, domain.upper,
                     domain.includes_upper ? ']' : ')');
}

std::string parameter_names(const family_entry& family) {
  std::string text;
  for (int i = 0; i < family.count(); ++i) {
    text += fmt::format("{}{}", i > 0 ? ", " : "", family.parameters[i].name);
    if (family.alternative && family.alternative->position == i)
      text += fmt::format(" (or {})", family.alternative->parameter.name);
  }
  return text;
}

}  // namespace

std::span<const family_info> families() {
  static const auto table = [] {
    std::vector<family_info> all;
    family::list::for_each([&]<class Family>(Family) {
      all.push_back({Family::name, Family::summary, is_discrete(Family::support), {}});
    });
    for (const family_entry& entry : entries()) {
      for (int i = 0; i < entry.count(); ++i) {
        const family::parameter &usual = entry.parameters[i], &other = entry.parameter(i, true);
        all[entry.index].parameters.push_back({usual.name, domain_text(usual),
                                               &other == &usual ? "" : other.name,
                                               usual.role == family::role::trials});
      }
    }
    return all;
  }();
  return table;
}

const family_entry& find_family(std::string_view name) {
  for (const family_entry& entry : entries()) {
    if (entry.name == name) return entry;
  }
  std::string known;
  for (const family_entry& entry : entries())
    known += fmt::format("{}{}", known.empty() ? "" : ", ", entry.name);
  fail("unknown family '{}': use one of {}", name, known);
}

parameter_values family_entry::named(const family::values& theta) const {
  parameter_values result;
  for (int i = 0; i < count(); ++i)
    result.push_back({parameter(i, theta.alternative).name, theta[i]});
  return result;
}

parameter_values family_entry::unknown(bool use_alternative) const {
  family::values theta{{}, use_alternative};
  std::fill_n(theta.at, max_parameters, math::not_a_number);
  return named(theta);
}

double parameter_values::operator[](std::string_view name) const {
  for (const named_value& entry : *this) {
    if (entry.name == name) return entry.value;
  }
  fail("there is no parameter '{}'", name);
}

parameter_match match_parameters(const family_entry& family,
                                 std::span<const std::string_view> names, bool complete) {
  parameter_match match;
  for (int source = 0; source < std::ssize(names); ++source) {
    const std::string_view name = names[source];
    int position = 0;
    while (position < family.count() && family.parameters[position].name != name &&
           family.parameter(position, true).name != name)
      ++position;
    if (position == family.count())
      fail("{} has no parameter '{}': it takes {}", family.name, name, parameter_names(family));
    if (const int earlier = match.source[position]; earlier >= 0) {
      if (names[earlier] == name) fail("parameter {} is given twice", name);
      fail("{} takes {} or {}, not both", family.name, names[earlier], name);
    }
    match.source[position] = source;
    match.alternative |= family.parameters[position].name != name;
  }
  for (int i = 0; complete && i < family.count(); ++i) {
    if (match.source[i] < 0)
      fail("parameter {} is missing: {} takes {}", family.parameters[i].name, family.name,
           parameter_names(family));
  }
  return match;
}

bool accepts(const family::parameter& parameter, double value) {
  return parameter.domain.contains(value) &&
         (parameter.role != family::role::trials || value == std::floor(value));
}

std::string requirement(const family_entry& family, const family::parameter& parameter) {
  return fmt::format("{} needs {} in {}", family.name, parameter.name, domain_text(parameter));
}

}  // namespace kullback
