#pragma once

#include <string_view>
#include <utility>

#include "kullback/fit.hpp"

/// A fit's figures under the names that files and Python give them.
namespace kullback::text {

inline constexpr std::pair<std::string_view, double fit_result::*> statistics[] = {
    {"log_likelihood", &fit_result::log_likelihood},
    {"aic", &fit_result::aic},
    {"bic", &fit_result::bic},
    {"g_statistic", &fit_result::g_statistic},
    {"degrees_of_freedom", &fit_result::degrees_of_freedom},
    {"p_value", &fit_result::p_value},
    {"sample_size", &fit_result::sample_size},
};

/// A figure that each parameter has. In a table, `suffix` follows the parameter's name.
struct parameter_figure {
  std::string_view name, suffix;
  parameter_values fit_result::*values;
};
inline constexpr parameter_figure parameter_figures[] = {
    {"parameters", "", &fit_result::parameters},
    {"standard_errors", "_se", &fit_result::standard_errors},
    {"lower", "_lower", &fit_result::lower},
    {"upper", "_upper", &fit_result::upper},
};

}  // namespace kullback::text
