#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/plot/fit_charts.hpp"
#include "host/plot/sample.hpp"

namespace kullback::plot {
namespace {

constexpr pen data_pen{colour::faint, 1.6};

/// The corners of the data's curve. Across a wide step, where the curve is unknown, it goes
/// straight; a step without an end has only its other corner.
std::vector<point> corners_of(const empirical& data, bool survival) {
  std::vector<point> corners;
  double share = 0;
  const auto add = [&](double x) {
    if (std::isfinite(x)) corners.push_back({x, share});
  };
  // Summing from the top keeps the digits of a small survival.
  for (std::size_t i = 0; i < data.steps.size(); ++i) {
    const step& each = data.steps[survival ? data.steps.size() - 1 - i : i];
    add(survival ? each.upper : each.lower);
    share += each.share;
    add(survival ? each.lower : each.upper);
  }
  if (survival) std::erase_if(corners, [](point corner) { return corner.y == 0; });
  if (survival) std::ranges::reverse(corners);
  require(!corners.empty(), "the data has no finite limit");
  return corners;
}

scale axis_across(std::span<const point> corners, const empirical& data, bool discrete,
                  bool survival, std::optional<bool> asked, std::string& remarks) {
  const double least = corners.front().x, most = corners.back().x;
  const bool wanted = asked.value_or(
      survival ? least >= 0 : spread_steps(data, discrete).view().spans_decades(discrete));
  const auto positive = std::ranges::find_if(corners, [](point corner) { return corner.x > 0; });
  if (!wanted || positive == corners.end()) {
    if (discrete) return scale(least - 0.5, most + 0.5).padded(0.01).whole();
    return scale(least, most).padded(0.03);
  }
  if (discrete && least == 0) return scale::in_logarithms(0, most, true).padded(0.03);
  double hidden = 0;
  for (const step& each : data.steps) hidden += each.upper <= 0 ? each.share : 0;
  if (hidden > 0) remark(remarks, beyond_the_axis(hidden));
  // The least few values could take up most of the axis, and say nothing of the upper tail.
  auto first = positive;
  while (survival && first + 1 != corners.end() && first->y > 0.98 && first->x < most / 100)
    ++first;
  return scale::in_logarithms(first->x, most, false).padded(0.03);
}

/// A discrete model's curve is a staircase, as far as its outcomes can be told apart.
void draw_model(canvas& canvas, const panel& panel, const drawn_model& model, std::vector<double> x,
                bool discrete, bool survival) {
  std::vector<double> at = x;
  // P(X >= x) includes x itself.
  for (double& value : at) value -= discrete && survival ? 1 : 0;
  std::vector<double> y = model.cdf(at);
  for (double& value : y) value = survival ? 1 - value : value;
  if (discrete) {
    std::vector<double> stair_x, stair_y;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (i > 0 && x[i] == x[i - 1] + 1) {
        stair_x.push_back(x[survival ? i - 1 : i]);
        stair_y.push_back(y[survival ? i : i - 1]);
      }
      stair_x.push_back(x[i]);
      stair_y.push_back(y[i]);
    }
    x = std::move(stair_x), y = std::move(stair_y);
  }
  draw_curve(canvas, panel, x, y, model.drawn, model.stroke);
}

void draw_data(canvas& canvas, const panel& panel, std::span<const point> corners, bool survival) {
  std::vector<point> line;
  for (const point& corner : corners) {
    if (!panel.x.holds(corner.x)) continue;
    const point at = panel.at(corner.x, corner.y);
    if (line.empty() || &corner == &corners.back() ||
        std::abs(at.x - line.back().x) + std::abs(at.y - line.back().y) >= 0.5)
      line.push_back(at);
  }
  canvas.line(line, data_pen);
  // Dots mark the few values of the far tail, and the last, where the line would only stop.
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool ends_level = i > 0 && line[i].y == line[i - 1].y && line[i].x > line[i - 1].x + 5;
    if (line.size() == 1 || (survival && (ends_level || i + 1 == line.size())))
      canvas.dot(line[i], 3, data_pen.colour);
  }
}

}  // namespace

std::string cumulative_chart(const data_set& data, const drawn_models& models,
                             const fit_chart_options& options, bool survival) {
  const bool discrete = models.family.discrete;
  const empirical own = empirical_of(data, models.family);
  const std::vector<point> corners = corners_of(own, survival);
  std::string remarks = models.remarks;
  const scale across = axis_across(corners, own, discrete, survival, options.logarithmic, remarks);
  const scale up = survival ? scale(std::max(corners.back().y, 1e-14) / 2, 1, true).padded(0.02)
                            : scale(-0.01, 1.01);
  legend legend;
  legend.add({legend_entry::mark::line, data_pen, std::string(own.name)});
  for (const drawn_model& model : models.each)
    legend.add({legend_entry::mark::line, model.stroke, model.label});

  canvas canvas(fit_legend_top + legend.height(), models.title(), remarks);
  const panel panel{
      {axis_margin(up), fit_chart_top, canvas::width - 28, fit_chart_bottom}, across, up};
  panel.draw_y_axis(canvas, survival ? "survival, P(X ≥ x)" : "cumulative probability, P(X ≤ x)");
  panel.draw_x_axis(canvas, options.x_label);
  const std::vector<double> x = models.abscissae(across);
  for (std::size_t index = models.each.size(); index-- > 0;)
    draw_model(canvas, panel, models.each[index], x, discrete, survival);
  draw_data(canvas, panel, corners, survival);
  legend.draw(canvas, fit_legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
