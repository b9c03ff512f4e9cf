#pragma once

#include "host/engine/models/model_setup.hpp"
#include "kullback/fit.hpp"

namespace kullback {

/// A fit's options, checked against its family, and the table that its results take.
struct fit_setup : model_setup {
  fit_setup(std::string_view family_name, const fit_options& chosen);

  fit_rules fit;
  /// With exposure, the parameter that is reported is the one that it multiplies.
  fit_rules for_kind(data_kind kind) const {
    fit_rules own = fit;
    own.report_alternative = reports_alternative(kind);
    return own;
  }
  bool reports_alternative(data_kind kind) const {
    return kind == data_kind::exposed ? fit.search_alternative : fit.report_alternative;
  }
  /// For the family's limit, where that is tried.
  fit_rules limit(const family_definition& reached) const;

  int listed;  ///< How many parameters the table has.
  std::size_t fields = 0;
  std::string_view listed_name(int position) const {
    return position < family.count() ? family.parameter(position, fit.report_alternative)
                                     : family.alternative_name;
  }

  /// One column of the table.
  fit_result read(matrix_view<const double> table, std::int64_t set) const;
};

/// Throws `invalid_input` unless the level is between 0 and 1.
double confidence_quantile(double confidence);

}  // namespace kullback
