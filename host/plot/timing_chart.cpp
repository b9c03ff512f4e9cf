#include "host/plot/timing_chart.hpp"

#include <algorithm>

#include "host/plot/panel.hpp"

namespace kullback::plot {
namespace {

constexpr double top = 60, panel_height = 250, column_width = canvas::width / 2;

pen pen_of(std::size_t contender) {
  constexpr std::string_view colours[] = {colour::blue, colour::vermilion, colour::green,
                                          colour::purple, colour::orange};
  constexpr std::string_view dashes[] = {"none", "7 3", "2 3"};
  return {colours[contender % std::size(colours)], 2, dashes[contender % std::size(dashes)]};
}

scale covering(const timing_panel& job, std::vector<double> timing_series::*values) {
  std::vector<double> all;
  for (const timing_series& series : job.series)
    all.insert(all.end(), (series.*values).begin(), (series.*values).end());
  require(!all.empty(), "a timing chart needs a time for each job");
  const auto [least, most] = std::minmax_element(all.begin(), all.end());
  return {*least / 2, *most * 2, true};
}

}  // namespace

std::string timing_chart(std::span<const timing_panel> panels, std::string_view remarks) {
  std::vector<std::string_view> contenders;
  legend legend;
  const auto style = [&](const timing_series& series) {
    return pen_of(std::find(contenders.begin(), contenders.end(), series.name) -
                  contenders.begin());
  };
  for (const timing_panel& job : panels) {
    for (const timing_series& series : job.series) {
      if (std::find(contenders.begin(), contenders.end(), series.name) != contenders.end())
        continue;
      contenders.emplace_back(series.name);
      legend.add({legend_entry::mark::line, style(series), series.name});
    }
  }

  const std::size_t rows = (panels.size() + 1) / 2;
  const double legend_top = top + panel_height * static_cast<double>(rows);
  canvas canvas(legend_top + legend.height(), "Time for one call", remarks);
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const timing_panel& job = panels[i];
    const std::size_t row = i / 2;
    const double left = column_width * static_cast<double>(i % 2),
                 start = top + panel_height * static_cast<double>(row);
    const scale seconds = covering(job, &timing_series::seconds);
    const panel panel{{left + axis_margin(seconds), start + 28, left + column_width - 24,
                       start + panel_height - 56},
                      covering(job, &timing_series::sizes),
                      seconds};
    canvas.text({panel.area.centre().x, start + 12}, job.title);
    panel.draw_y_axis(canvas, "seconds");
    panel.draw_x_axis(canvas, job.size_label);
    for (const timing_series& series : job.series) {
      std::vector<point> curve;
      for (std::size_t k = 0; k < series.sizes.size(); ++k)
        curve.push_back(panel.at(series.sizes[k], series.seconds[k]));
      canvas.line(curve, style(series));
      for (const point at : curve) canvas.dot(at, 3, style(series).colour);
    }
  }
  legend.draw(canvas, legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
