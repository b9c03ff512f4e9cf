#pragma once

#include <span>

#include "host/cli/commands/models/fit_uncertainty.hpp"

/// Fits as a table and in files. There is one ranking for each data set.
namespace kullback::cli {

/// NaN if there is none of that name.
inline double figure_for(const parameter_values& figures, std::string_view name) {
  for (const named_value& entry : figures) {
    if (entry.name == name) return entry.value;
  }
  return fit_result::none;
}

void print_fits(session& session, model_job& job, std::span<const ranking> rankings,
                const fit_uncertainty& uncertainty);
void write_fits(session& session, const model_job& job, std::span<const ranking> rankings,
                const fit_uncertainty& uncertainty, const destination& to);

}  // namespace kullback::cli
