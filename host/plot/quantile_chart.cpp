#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/plot/fit_charts.hpp"
#include "host/plot/sample.hpp"
#include "host/text/text.hpp"

namespace kullback::plot {
namespace {

/// Values of the data, and the share of it that lies below each.
struct positions {
  std::vector<double> values, shares;
};

/// An exact value stands in the middle of its step, and a wide step is known at its ends. Of many,
/// those are kept that are evenly spaced in log odds, which keeps all of both far tails.
positions positions_of(const empirical& data, bool discrete, bool estimated) {
  const double spacing = data.steps.size() > 300 ? 0.04 : 0;
  positions kept;
  double below = 0, last_odds = -HUGE_VAL;
  const auto add = [&](double value, double share) {
    const double odds = std::log(share / (1 - share));
    if (std::isinf(value) || !(std::abs(odds) < 27) || odds < last_odds + spacing) return;
    if (!kept.values.empty() && kept.values.back() == value) return;
    kept.values.push_back(value);
    kept.shares.push_back(share);
    last_odds = odds;
  };
  for (const step& each : data.steps) {
    // An estimate's steps are mostly narrow and far apart, and stand for the values about them.
    const bool is_joined = (&each != &data.steps.back() && (&each)[1].lower == each.upper) ||
                           (&each != &data.steps.front() && (&each)[-1].upper == each.lower);
    if (each.is_exact() || (estimated && !is_joined)) {
      add(each.lower / 2 + each.upper / 2, below + each.share / 2);
    } else {
      if (!discrete) add(each.lower, below);
      add(each.upper, below + each.share);
    }
    below += each.share;
  }
  require(!kept.values.empty(), "the data fixes no quantile, so draw its cdf instead");
  return kept;
}

/// Over the data and the first model, so that the diagonal runs from corner to corner.
scale common_axis(std::span<const double> data, std::span<const double> model, bool logarithmic,
                  bool discrete) {
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (const auto values : {data, model}) {
    for (const double value : values) {
      if (!std::isfinite(value) || (logarithmic && (discrete ? value < 0 : value <= 0))) continue;
      least = std::min(least, value), most = std::max(most, value);
    }
  }
  if (logarithmic) return scale::in_logarithms(least, most, least == 0).padded(0.04);
  if (discrete) return scale(least - 0.5, most + 0.5).padded(0.02).whole();
  return scale(least, most).padded(0.04);
}

}  // namespace

std::string quantile_chart(const data_set& data, const drawn_models& models,
                           const fit_chart_options& options) {
  const bool discrete = models.family.discrete;
  const empirical own = empirical_of(data, models.family);
  const positions seen = positions_of(own, discrete, std::holds_alternative<censored>(data));
  std::vector<std::vector<double>> expected;
  legend legend;
  for (const drawn_model& model : models.each) {
    expected.push_back(model.quantile(seen.shares));
    legend.add({legend_entry::mark::dot, model.stroke, model.label});
  }
  const bool logarithmic =
      seen.values.back() > 0 &&
      options.logarithmic.value_or(spread_steps(own, discrete).view().spans_decades(discrete));
  const scale axis = common_axis(seen.values, expected.front(), logarithmic, discrete);
  const auto is_shown = [&](std::size_t model, std::size_t i) {
    return axis.holds(expected[model][i]) && axis.holds(seen.values[i]);
  };
  std::string remarks = "A model that fits lies along the diagonal.";
  remark(remarks, models.remarks);
  if (own.name != empirical().name)
    remark(remarks, fmt::format("The data's are the {}.", own.name));
  std::size_t hidden = 0;
  for (std::size_t model = 0; model < expected.size(); ++model) {
    for (std::size_t i = 0; i < seen.values.size(); ++i) hidden += is_shown(model, i) ? 0 : 1;
  }
  if (hidden > 0) remark(remarks, fmt::format("Points beyond the axes: {}.", hidden));

  canvas canvas(fit_legend_top + legend.height(), models.title(), remarks);
  const box area{axis_margin(axis), fit_chart_top, canvas::width - 28, fit_chart_bottom};
  const panel panel{area, axis, axis};
  const std::string name = text::printable(options.x_label, 30);
  panel.draw_y_axis(canvas, name + ": data's quantile");
  panel.draw_x_axis(canvas, name + ": model's quantile");
  canvas.line({area.left, area.bottom}, {area.right, area.top}, {colour::faint, 1, "4 3"});
  for (std::size_t model = expected.size(); model-- > 0;) {  // The best goes on top.
    point last{-10, -10};
    for (std::size_t i = 0; i < seen.values.size(); ++i) {
      const point at = panel.at(expected[model][i], seen.values[i]);
      if (!is_shown(model, i) || std::hypot(at.x - last.x, at.y - last.y) < 5) continue;
      canvas.dot(last = at, 3.5, models.each[model].stroke.colour);
    }
  }
  legend.draw(canvas, fit_legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
