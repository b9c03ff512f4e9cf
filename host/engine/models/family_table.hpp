#pragma once

#include <optional>
#include <string>

#include "kernels/families/family.hpp"

namespace kullback {

/// A family's header, as the engine uses it at run time. Members that it lacks are null.
struct family_entry {
  int index;
  std::string_view name;
  family::support_kind support;
  std::span<const family::parameter> parameters;
  std::optional<family::alternative_parameter> alternative = {};

  /// How plain data is scored: see kernels/families/summary.hpp.
  bool from_moments = false, anchored = false, has_shared_term = false, shares_by_first = false;

  /// Writes the log-density at `first`, `first` + 1, and so on.
  void (*log_pdf)(const family::values& theta, family::origin from, double first,
                  std::span<double> out) = nullptr;
  double (*log_mass)(const family::values& theta, family::origin from, double lower,
                     double upper) = nullptr;

  family::optimum_kind optimum = {};
  family::values (*start)(const family::window&) = nullptr;
  family::values (*from_alternative)(family::values) = nullptr;
  family::values (*ordered)(family::values) = nullptr;
  std::array<range, 2> (*components)(family::values) = nullptr;
  /// Where most of the mass lies, for a family whose likelihood is unbounded as that closes on an
  /// observation.
  range (*core)(family::values) = nullptr;
  family::limit nested = {};
  family::values (*from_nested)(family::values) = nullptr;

  bool discrete() const { return is_discrete(support); }
  int count() const { return static_cast<int>(parameters.size()); }
  bool has_trials() const { return parameters[0].role == family::role::trials; }
  const family::parameter& parameter(int position, bool use_alternative) const {
    return use_alternative && alternative && alternative->position == position
               ? alternative->parameter
               : parameters[position];
  }
  parameter_values named(const family::values& theta) const;
  /// Each name with NaN, for a data set that has no result.
  parameter_values unknown(bool use_alternative) const;
};

/// Throws `invalid_input` for an unknown name.
const family_entry& find_family(std::string_view name);

/// Where each of a family's parameters stands in a list of names, or -1.
struct parameter_match {
  int source[max_parameters] = {-1, -1, -1, -1, -1};
  bool alternative = false;
};

/// Throws `invalid_input` for a name that is unknown or repeated or, if `complete`, left out.
parameter_match match_parameters(const family_entry& family,
                                 std::span<const std::string_view> names, bool complete);

bool accepts(const family::parameter& parameter, double value);
/// Such as "negative_binomial needs p in (0, 1]".
std::string requirement(const family_entry& family, const family::parameter& parameter);

}  // namespace kullback
