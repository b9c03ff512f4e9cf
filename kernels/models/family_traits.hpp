#pragma once

#include "kernels/families/parts.hpp"

namespace kullback {

namespace formula {
struct program;
}

/// The formulas of a family that a user defined, which only the host can call. They are not
/// normalised, and give NaN where they fail.
struct defined_formulas {
  const formula::program* program;
  void (*log_pdfs)(const formula::program&, const family::values&, double first, double* out,
                   int count);
  void (*log_masses)(const formula::program&, const family::values&, const double* edges,
                     double* out, int count);
};

/// What code that serves every family knows of one, as plain data.
struct family_traits {
  /// What the sum over a data set's points depends on, where the family's `likelihood` applies.
  enum class sums { none, one, by_first, by_candidate };
  struct parameter {
    family::domain domain;
    family::role role;
  };

  int code = 0;  ///< Which compiled formulas are its own, or -1 if it has `defined` ones.
  family::outcomes support{};
  int count = 0;
  parameter parameters[max_parameters] = {};
  int alternative_position = -1;
  parameter alternative{};
  int exposed_position = -1;  ///< Of the parameter that an exposure multiplies, if one does.

  sums likelihood_sums = sums::by_candidate;
  bool sums_are_positive = false;
  bool has_simple_tail = false;  ///< A `survival` or a `log_survival`.

  family::optimum_kind optimum = {};
  bool has_components = false;
  int kinked = -1;
  bool kinks_at_observations = false;
  /// What each parameter does at the limit, if the family has one.
  int limiting_count = 0;
  family::limiting limiting[family::few_parameters + 1] = {};

  const defined_formulas* defined = nullptr;
  bool has_moving_ends = false;  ///< Whether a defined family's support may follow a parameter.

  KULLBACK_HD bool discrete() const { return support.discrete; }
  /// Whether its `likelihood` visits no point.
  KULLBACK_HD bool needs_only_moments() const { return likelihood_sums == sums::none; }
  KULLBACK_HD bool has_trials() const { return parameters[0].role == family::role::trials; }
  /// The position of the parameter that a fit never estimates, or else of the first.
  KULLBACK_HD int given() const {
    return count > 1 && family::is_given(parameters[1].role) ? 1 : 0;
  }
  KULLBACK_HD const parameter& at(int position, bool use_alternative) const {
    return use_alternative && position == alternative_position ? alternative : parameters[position];
  }

  template <family::distribution Family>
  static constexpr family_traits of(int code) {
    family_traits traits{code, Family::support};
    for (const family::parameter& each : Family::parameters)
      traits.parameters[traits.count++] = {each.domain, each.role};
    if constexpr (family::has_alternative<Family>) {
      traits.alternative_position = Family::alternative::position;
      traits.alternative = {Family::alternative::parameter.domain, family::role::none};
    }
    if constexpr (family::has_exposure<Family>)
      traits.exposed_position = Family::exposure::position;
    if (family::anchored<Family> || family::has_shared_term<Family>)
      traits.likelihood_sums = family::has_one_anchor<Family> ? sums::one : sums::by_first;
    if (family::from_moments<Family>) traits.likelihood_sums = sums::none;
    traits.sums_are_positive = family::has_shared_term<Family>;
    traits.has_simple_tail = family::has_survival<Family> || family::has_log_survival<Family>;
    traits.optimum = Family::optimum;
    traits.has_components = family::search_of<Family>::has_components;
    traits.kinked = family::search_of<Family>::kinked;
    traits.kinks_at_observations = family::search_of<Family>::kinks_at_observations;
    if constexpr (family::has_limit<Family>) {
      for (const family::limiting each : Family::limit::parameters)
        traits.limiting[traits.limiting_count++] = each;
    }
    return traits;
  }
};

/// Whether a parameter may take that value.
KULLBACK_HD bool accepts(const family_traits::parameter& parameter, double value) {
  return parameter.domain.contains(value) &&
         (!family::is_whole(parameter.role) || value == math::floor(value));
}

}  // namespace kullback
