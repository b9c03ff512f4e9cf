#include <algorithm>
#include <cmath>

#include "host/plot/bars.hpp"
#include "host/plot/fit_charts.hpp"

namespace kullback::plot {
namespace {

/// Across the bars and a little beyond.
scale axis_across(const data_bars& data, const family_info& family) {
  const double lower = data.bars.front().lower, upper = data.bars.back().upper;
  if (data.logarithmic) {
    const scale exact = scale::in_logarithms(lower, upper, family.discrete && lower < 0);
    return family.discrete ? exact : exact.padded(0.02);
  }
  const double beyond = 0.05 * upper - 0.05 * lower;
  if (!family.discrete) return {lower - beyond, upper + beyond};
  const double first = std::max(std::min(family.support.lower, 0.0), std::floor(lower - beyond));
  const double last = data.open_outcome.value_or(std::ceil(upper + beyond));
  return scale(std::min(first - 0.5, lower), last + 0.5).whole();
}

scale axis_up(const data_bars& data, std::span<const std::vector<double>> curves) {
  double shortest = HUGE_VAL, tallest = 0;
  for (const bar& bar : data.bars) {
    tallest = std::max(tallest, bar.height);
    if (bar.height > 0) shortest = std::min(shortest, bar.height);
  }
  double highest = tallest;
  // A density may rise without bound.
  for (const std::vector<double>& curve : curves) {
    for (const double value : curve) highest = std::max(highest, std::min(value, 2 * tallest));
  }
  return data.logarithmic ? scale(shortest / 3, highest, true).padded(0.04)
                          : scale(0, highest).padded(0.05);
}

}  // namespace

std::string density_chart(const data_set& data, const drawn_models& models,
                          const fit_chart_options& options) {
  const bool discrete = models.family.discrete;
  data_bars shown = make_bars(data, models.family, options.logarithmic);
  remark(shown.remarks, models.remarks);
  const scale across = axis_across(shown, models.family);
  const std::vector<double> x = models.abscissae(across);
  std::vector<std::vector<double>> curves;
  legend legend;
  legend.add({legend_entry::mark::area, {colour::grey}, std::string(shown.name)});
  for (const drawn_model& model : models.each) {
    legend.add({legend_entry::mark::line, model.stroke, model.label});
    std::vector<double>& curve = curves.emplace_back(model.pdf(x));
    if (shown.open_outcome == x.back()) curve.back() = 1 - model.cdf(std::array{x.back() - 1})[0];
  }

  canvas canvas(fit_legend_top + legend.height(), models.title(), shown.remarks);
  const scale up = axis_up(shown, curves);
  const panel panel{
      {axis_margin(up), fit_chart_top, canvas::width - 28, fit_chart_bottom}, across, up};
  panel.draw_y_axis(canvas, discrete ? "probability" : "probability density");
  std::string bars;
  for (const bar& bar : shown.bars) {
    const double left = panel.x_pixel(bar.lower), right = panel.x_pixel(bar.upper);
    const double gap = right - left > 6 ? 1 : 0;
    bars += outline({left + gap, panel.y_pixel(bar.height), right - gap, fit_chart_bottom});
  }
  canvas.fill(bars, colour::grey);
  panel.draw_x_axis(canvas, options.x_label);
  for (std::size_t index = curves.size(); index-- > 0;) {  // The best goes on top.
    const drawn_model& model = models.each[index];
    for (const point& at : draw_curve(canvas, panel, x, curves[index], model.drawn, model.stroke)) {
      if (discrete && x.size() <= 40) canvas.dot(at, 3.5, model.stroke.colour);
    }
  }
  legend.draw(canvas, fit_legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
