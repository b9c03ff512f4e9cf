#pragma once

#include <memory>
#include <string>

#include "kernels/models/family_traits.hpp"
#include "kullback/family.hpp"

namespace kullback {

struct defined_family;
struct family_definition;
/// A family, which owns its names. They last as long as the program.
using family_handle = std::shared_ptr<const family_definition>;

/// A simpler family that another tends to, what it means to reach it, and what becomes of the
/// other's parameters there.
struct family_limit {
  family_handle family;
  std::string meaning;
  std::span<const family::limiting> parameters;
};

struct family_definition {
  std::string name, summary;
  std::vector<std::string> parameter_names;
  std::string alternative_name;
  family_traits traits;
  /// What to say if every minimum closes on a point.
  std::string collapse, truncated_limit;
  std::vector<family_limit> limits = {};  ///< At most two.
  /// What `find_family` knows it by, and results call it. Two defined families may share a `name`.
  std::string key = name;
  const defined_family* defined = nullptr;

  int count() const { return traits.count; }
  std::string_view parameter(int position, bool use_alternative) const {
    return use_alternative && position == traits.alternative_position ? alternative_name
                                                                      : parameter_names[position];
  }
  parameter_values named(const family::values& theta) const;
  /// Such as "negative_binomial needs p in (0, 1]".
  std::string requirement(int position, bool use_alternative) const;
};

/// Throws `invalid_input` for an unknown name.
const family_handle& find_family(std::string_view name);

/// Where each of a family's parameters stands in a list of names.
struct parameter_match {
  family::parameter_set named;
  int source[max_parameters] = {};
  bool alternative = false;
};

/// Throws `invalid_input` for a name that is unknown or repeated or, if `complete`, left out.
/// A `role::first_count` may always be left out.
parameter_match match_parameters(const family_definition& family,
                                 std::span<const std::string_view> names, bool complete);

}  // namespace kullback
