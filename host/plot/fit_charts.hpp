#pragma once

#include "host/plot/drawn_models.hpp"

/// The kinds of `fit_chart`.
namespace kullback::plot {

inline constexpr double fit_chart_top = 60, fit_chart_bottom = 380,
                        fit_legend_top = fit_chart_bottom + 50;

std::string density_chart(const data_set& data, const drawn_models& models,
                          const fit_chart_options& options);
/// The CDF, or the survival function.
std::string cumulative_chart(const data_set& data, const drawn_models& models,
                             const fit_chart_options& options, bool survival);
std::string quantile_chart(const data_set& data, const drawn_models& models,
                           const fit_chart_options& options);

}  // namespace kullback::plot
