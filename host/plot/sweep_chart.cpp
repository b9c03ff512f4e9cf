#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/plot/heat_map.hpp"

namespace kullback::plot {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double top = 60, bottom = 380, legend_top = bottom + 50;

/// One direction of the chart: an axis's values in rising order, pooled into runs of neighbours.
struct direction {
  direction(const axis& axis, std::int64_t axis_stride, std::int64_t most_runs)
      : name(axis.name()), stride(axis_stride), size(axis.size()), run_of(size) {
    std::vector<std::pair<double, std::int64_t>> sorted(size);
    for (std::int64_t index = 0; index < size; ++index) sorted[index] = {axis[index], index};
    if (!std::is_sorted(sorted.begin(), sorted.end())) std::sort(sorted.begin(), sorted.end());
    const std::int64_t runs = std::min(size, most_runs);
    for (std::int64_t run = 0; run < runs; ++run) {
      const std::int64_t first = run * size / runs, end = (run + 1) * size / runs;
      for (std::int64_t rank = first; rank < end; ++rank) run_of[sorted[rank].second] = run;
      centres.push_back(sorted[std::midpoint(first, end - 1)].first);
    }
    const double least = sorted.front().first, most = sorted.back().first;
    range = scale(least, most, least > 0 && scale::spanning(centres).logarithmic());
  }

  std::size_t run(std::int64_t candidate) const { return run_of[candidate / stride % size]; }

  /// Where each run begins and ends, between the pixels of the range's ends.
  std::vector<double> edges(double from, double to) const {
    std::vector<double> pixels{from};
    for (std::size_t next = 1; next < centres.size(); ++next) {
      const double between =
          (range.position(centres[next - 1]) + range.position(centres[next])) / 2;
      pixels.push_back(std::lerp(from, to, between));
    }
    pixels.push_back(to);
    return pixels;
  }

  std::string name;
  std::int64_t stride, size;
  std::vector<std::int32_t> run_of;
  std::vector<double> centres;
  scale range{0, 1};
};

struct sweep_story {
  std::span<const double> divergences;
  const sweep_result& result;
  const quantity& measured;
  std::string remarks;

  legend_entry best_entry() const {
    return {legend_entry::mark::dot, {colour::vermilion}, "best: " + describe(result.best, 8)};
  }
  canvas start(const legend& legend) const {
    const std::string title =
        fmt::format("Best of {} {} candidates: {}", result.candidates,
                    family_named(result.best.family).name, statement(measured, result.divergence));
    canvas canvas(legend_top + legend.height(), title, remarks);
    legend.draw(canvas, legend_top);
    return canvas;
  }
};

std::string curve(const sweep_story& story, const axis& axis, std::int64_t stride) {
  const direction along(axis, stride, 1500);
  std::vector<double> least(along.centres.size(), infinity);
  for (std::int64_t candidate = 0; candidate < std::ssize(story.divergences); ++candidate) {
    double& kept = least[along.run(candidate)];
    kept = std::min(kept, story.divergences[candidate]);
  }
  legend legend;
  const pen stroke{colour::blue, 2};
  legend.add({legend_entry::mark::line, stroke, story.measured.measure});
  legend.add(story.best_entry());
  if (std::find(least.begin(), least.end(), infinity) != least.end()) {
    legend.add({legend_entry::mark::area, {colour::rule}, "infinite"});
  }

  canvas canvas = story.start(legend);
  const scale y = scale::spanning(least).padded(0.06);
  const panel panel{{axis_margin(y), top, canvas::width - 28, bottom}, along.range, y};
  panel.draw_y_axis(canvas, story.measured.label());
  const std::vector<double> edges = along.edges(panel.area.left, panel.area.right);
  std::vector<point> stretch;
  std::string shaded;
  for (std::size_t run = 0; run <= least.size(); ++run) {
    if (run < least.size() && least[run] < infinity) {
      stretch.push_back(panel.at(along.centres[run], least[run]));
      continue;
    }
    if (run < least.size()) shaded += outline({edges[run], top, edges[run + 1], bottom});
    canvas.line(stretch, stroke);
    if (stretch.size() == 1 || least.size() <= 40) {
      for (const point& at : stretch) canvas.dot(at, 3.5, colour::blue);
    }
    stretch.clear();
  }
  canvas.fill(shaded, colour::rule);
  panel.draw_x_axis(canvas, along.name);
  const point best =
      panel.at(axis[story.result.best_index / stride % axis.size()], story.result.divergence);
  canvas.line(best, {best.x, bottom}, {colour::vermilion, 1, "3 3"});
  canvas.dot(best, 5.5, colour::vermilion);
  return canvas.finish();
}

std::string surface(const sweep_story& story, const direction& across, const direction& up) {
  std::vector<double> least(across.centres.size() * up.centres.size(), infinity);
  for (std::int64_t candidate = 0; candidate < std::ssize(story.divergences); ++candidate) {
    double& kept = least[up.run(candidate) * across.centres.size() + across.run(candidate)];
    kept = std::min(kept, story.divergences[candidate]);
  }
  const heat_map map(std::move(least));
  legend legend;
  legend.add(story.best_entry());
  map.explain(legend);

  canvas canvas = story.start(legend);
  const box area{axis_margin(up.range), top, canvas::width - map.margin(), bottom};
  const panel panel{area, across.range, up.range};
  map.draw(canvas, across.edges(area.left, area.right), up.edges(bottom, top),
           story.measured.label());
  panel.draw_x_axis(canvas, across.name);
  panel.draw_y_axis(canvas, up.name, false);
  const parameter_values& best = story.result.best.parameters;
  canvas.dot(panel.at(best[across.name], best[up.name]), 5.5, colour::vermilion);
  return canvas.finish();
}

}  // namespace

std::string sweep_chart(const grid& grid, bool paired, std::span<const double> divergences,
                        const sweep_result& result, const quantity& quantity) {
  const std::int64_t candidates = count_candidates(grid, paired);
  require(std::ssize(divergences) == candidates, "a sweep's chart needs every divergence");
  require(result.best_index >= 0, "the sweep has no best candidate");

  sweep_story story{divergences, result, quantity, {}};
  if (result.on_edge) remark(story.remarks, "The best lies on the grid's edge.");
  std::vector<const axis*> varying;
  for (const axis& axis : grid) {
    if (axis.size() > 1) varying.push_back(&axis);
  }
  if (varying.size() < 2) return curve(story, varying.empty() ? grid.front() : *varying[0], 1);
  if (paired) {
    const auto last = static_cast<double>(candidates - 1);
    return curve(story, axis::linear("candidate", 0, last, candidates), 1);
  }
  for (const axis* hidden : std::span(varying).subspan(2)) {
    remark(story.remarks, fmt::format("Each cell is at its best {}.", hidden->name()));
  }
  const std::int64_t stride = candidates / varying[0]->size();
  return surface(story, direction(*varying[0], stride, heat_map::resolution),
                 direction(*varying[1], stride / varying[1]->size(), heat_map::resolution));
}

}  // namespace kullback::plot
