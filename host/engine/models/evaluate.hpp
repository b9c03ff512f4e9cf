#pragma once

#include "host/engine/models/family_table.hpp"

namespace kullback {

/// A checked model, ready to evaluate on the host. Masses are renormalised over its truncation.
class model_evaluator {
 public:
  explicit model_evaluator(const model& model);
  model_evaluator(const family_entry& entry, const family::values& theta,
                  std::optional<range> truncate);

  double pdf(double x) const;
  /// The masses of the outcomes `first`, `first` + 1, and so on, whatever the model covers.
  void masses(double first, std::span<double> out) const;
  /// The mass in [lower, upper).
  double mass(double lower, double upper) const;

  const family_entry& family() const { return family_; }
  range covered() const { return covered_; }

 private:
  const family_entry& family_;
  family::values theta_;
  range covered_;
  double log_total_ = 0;
};

}  // namespace kullback
