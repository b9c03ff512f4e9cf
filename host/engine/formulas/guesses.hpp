#pragma once

#include <random>

#include "host/engine/formulas/defined_family.hpp"
#include "host/engine/formulas/trial_runner.hpp"

namespace kullback {

/// Random values for a formula's parameters. Nothing says what each one means, so they come from
/// the scales that one could have for this data: none, that of the outcomes, its inverse and so on.
class guesser {
 public:
  guesser(const defined_family& family, const fit_rules& fit, const cell_table& data,
          std::int64_t set);

  family::values anywhere();
  /// With new values for one or two parameters.
  family::values varied(family::values theta);
  /// With new values for a third of them, and for any that has run to an end of its domain.
  family::values shaken(family::values theta);
  /// Coordinates in which a step of 1 from there is a modest change.
  formula_coordinates about(const family::values& theta, family::parameter_set held = {}) const;

 private:
  double uniform() { return static_cast<double>(random_() - 1) / std::minstd_rand::max(); }
  double bell() { return 2 * (uniform() + uniform() + uniform()) - 3; }
  double quantile(double share) const;
  double place();
  double size();
  double guess(int position);
  link link_at(int position, double value) const;

  const defined_family& family_;
  const fit_rules& fit_;
  std::vector<double> outcomes_, shares_below_;
  std::vector<int> free_;
  double centre_, spread_;
  double exposure_ = 0;  ///< The mean one, if the data has any.
  /// Seeded alike for every data set, so that a fit is the same in any batch.
  std::minstd_rand random_{20240229};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

}  // namespace kullback
