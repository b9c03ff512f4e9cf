#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/plot/bars.hpp"
#include "host/plot/panel.hpp"

namespace kullback::plot {
namespace {

// The dashes tell the models apart in print as well.
constexpr std::array<pen, 5> pens{{{colour::vermilion, 2.2},
                                   {colour::blue, 2, "8 4"},
                                   {colour::green, 2, "2 3"},
                                   {colour::black, 1.5, "10 3 2 3"},
                                   {colour::purple, 2, "4 4"}}};
constexpr int most_points = 600, label_digits = 4;

/// A fit at a boundary may be the same model as an earlier one.
std::vector<model> distinct(std::span<const model> models) {
  std::vector<model> kept;
  std::set<std::string> labels;
  for (const model& model : models) {
    if (labels.insert(describe(model, label_digits)).second) kept.push_back(model);
  }
  return kept;
}

/// Where to evaluate the models: across the bars and a little beyond.
std::vector<double> abscissae(const data_bars& data, const family_info& family) {
  const double lower = data.bars.front().lower, upper = data.bars.back().upper;
  const double beyond = 0.05 * upper - 0.05 * lower;
  std::vector<double> x;
  if (family.discrete) {
    const double first = std::max(std::min(family.support.lower, 0.0), std::floor(lower - beyond));
    const double last = data.open_outcome.value_or(std::ceil(upper + beyond));
    const double step = std::max(1.0, std::ceil((last - first) / most_points));
    for (int index = 0; index <= (last - first) / step; ++index) x.push_back(first + index * step);
  } else {
    for (int index = 0; index <= most_points; ++index) {
      x.push_back(std::lerp(lower - beyond, upper + beyond, double{1} * index / most_points));
    }
  }
  require(!x.empty(), "the data lies outside the model's support");
  return x;
}

/// A model that has an upper end is drawn within its ends, as a truncated one is.
std::optional<range> drawn_range(const model& model) {
  const range support = family_named(model.family).support;
  return model.truncate || std::isinf(support.upper) ? model.truncate : support;
}

/// The line breaks off where it leaves the chart or the model's range.
void draw_model(canvas& canvas, const panel& panel, std::span<const double> x,
                std::span<const double> y, std::optional<range> truncate, const pen& pen,
                bool dotted) {
  const auto is_above = [&](std::size_t index) { return panel.y.position(y[index]) == 1; };
  std::vector<point> stretch;
  for (std::size_t index = 0; index < x.size(); ++index) {
    if (truncate && (x[index] < truncate->lower || x[index] > truncate->upper)) continue;
    if (index > 0 && is_above(index) && is_above(index - 1)) {
      canvas.line(stretch, pen);
      stretch.clear();
    }
    stretch.push_back(panel.at(x[index], y[index]));
  }
  canvas.line(stretch, pen);
  for (const point& at : stretch) {
    if (dotted && at.y > panel.area.top) canvas.dot(at, 3.5, pen.colour);
  }
}

}  // namespace

std::string overlay_chart(const data_set& data, std::span<const model> given,
                          std::string_view x_label) {
  require(!given.empty(), "there is no model to draw");
  const family_info family = family_named(given.front().family);
  const bool discrete = family.discrete;
  data_bars shown = make_bars(data, discrete);
  std::vector<model> models = distinct(given);
  if (models.size() > pens.size()) {
    remark(shown.remarks, fmt::format("The first {} of {} models.", pens.size(), models.size()));
    models.resize(pens.size());
  }
  double tallest = 0;
  for (const bar& bar : shown.bars) tallest = std::max(tallest, bar.height);

  const std::vector<double> x = abscissae(shown, family);
  std::vector<std::vector<double>> curves;
  legend legend;
  legend.add({legend_entry::mark::area, {colour::grey}, "data"});
  double highest = tallest;
  for (const model& model : models) {
    legend.add({legend_entry::mark::line, pens[curves.size()], describe(model, label_digits)});
    std::vector<double>& curve = curves.emplace_back(pdf(model, x));
    if (shown.open_outcome) curve.back() = 1 - cdf(model, std::array{x.back() - 1})[0];
    // A density may rise without bound.
    for (const double value : curve) highest = std::max(highest, std::min(value, 2 * tallest));
  }

  constexpr double bottom = 380, legend_top = bottom + 50;
  const std::string title = models.size() == 1
                                ? fmt::format("The data against {}", family.name)
                                : fmt::format("The data against {} models", models.size());
  canvas canvas(legend_top + legend.height(), title, shown.remarks);
  const double half = discrete ? 0.5 : 0;
  const scale across(std::min(x.front() - half, shown.bars.front().lower), x.back() + half);
  const scale up = scale(0, highest).padded(0.05);
  const panel panel{
      {axis_margin(up), 60, canvas::width - 28, bottom}, discrete ? across.whole() : across, up};
  panel.draw_y_axis(canvas, discrete ? "probability" : "probability density");
  std::string bars;
  for (const bar& bar : shown.bars) {
    const double left = panel.x_pixel(bar.lower), right = panel.x_pixel(bar.upper);
    const double gap = right - left > 6 ? 1 : 0;
    bars += outline({left + gap, panel.y_pixel(bar.height), right - gap, bottom});
  }
  canvas.fill(bars, colour::grey);
  panel.draw_x_axis(canvas, x_label);
  for (std::size_t index = curves.size(); index-- > 0;) {  // The best goes on top.
    draw_model(canvas, panel, x, curves[index], drawn_range(models[index]), pens[index],
               discrete && x.size() <= 40);
  }
  legend.draw(canvas, legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
