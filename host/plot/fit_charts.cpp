#include "host/plot/fit_charts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/text.hpp"

namespace kullback::plot {

fit_chart_kind fit_chart_named(std::string_view name) {
  const auto found = std::ranges::find(fit_chart_names, name);
  require(found != fit_chart_names.end(),
          fmt::format("unknown kind '{}': use density, cdf, qq or survival",
                      text::printable(name, 40)));
  return static_cast<fit_chart_kind>(found - fit_chart_names.begin());
}

std::string fit_chart(const data_set& data, std::span<const model> given,
                      const fit_chart_options& options) {
  const drawn_models models(given, data);
  const fit_chart_kind kind = options.kind.value_or(
      std::holds_alternative<censored>(data) ? fit_chart_kind::cdf : fit_chart_kind::density);
  if (kind == fit_chart_kind::density) return density_chart(data, models, options);
  if (kind == fit_chart_kind::qq) return quantile_chart(data, models, options);
  return cumulative_chart(data, models, options, kind == fit_chart_kind::survival);
}

}  // namespace kullback::plot
