#pragma once

#include "host/engine/models/cell_store.hpp"
#include "kullback/fit.hpp"

namespace kullback {

/// A fit's options, checked against its family.
struct fit_setup : model_setup {
  fit_setup(std::string_view family_name, const fit_options& chosen);

  std::optional<double> fixed[max_parameters];
  int estimated = 0;
  /// Whether any parameter is fixed that could have been estimated.
  bool constrained = false;
  /// The search prefers the alternative parameter, which varies more independently of the others;
  /// the result names it only if it was fixed.
  bool search_alternative = false, report_alternative = false;
  /// Half a confidence interval, in standard errors.
  double quantile;
};

/// Throws `invalid_input` unless the level is between 0 and 1.
double confidence_quantile(double confidence);

}  // namespace kullback
