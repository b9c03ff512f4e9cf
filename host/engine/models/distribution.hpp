#pragma once

#include <memory>
#include <span>

#include "host/engine/models/family_handle.hpp"

namespace kullback {

class law;

/// A `law` for host code, which so need not compile every family's formulas again.
class distribution {
 public:
  /// Throws `invalid_input` unless it is a distribution.
  explicit distribution(const model& model);
  /// A candidate as it stands, over the cell `covered`.
  distribution(const family_definition& chosen, const family::values& parameters, range covered,
               bool truncated);
  ~distribution();

  bool discrete() const { return family.traits.discrete(); }
  range covered() const;
  /// Its least and greatest outcomes, unless a formula moves them.
  range ends() const;
  bool has_mass() const;
  /// What truncating or normalising divides its masses by.
  double log_total() const;
  /// At an outcome that it covers.
  double log_pdf(double x) const;
  /// Of [lower, upper).
  double log_mass(double lower, double upper) const;
  /// The masses between rising edges, of which the inner ones lie within what it covers.
  std::vector<double> masses(std::vector<double> edges) const;
  /// Of X <= x against X > x.
  double log_odds_at(double x) const;
  /// The least x at which those reach a finite `target`; NaN if a formula fails.
  double at_log_odds(double target, double guess = 0) const;
  /// The same from a chance strictly between 0 and 1.
  double quantile(double p, double guess = 0) const;

  const family_definition& family;
  const family::values theta;

 private:
  std::unique_ptr<law> law_;
};

}  // namespace kullback
