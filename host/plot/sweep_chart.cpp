#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/plot/contour.hpp"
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

  std::vector<double> pixels(double from, double to) const {
    std::vector<double> found(centres.size());
    for (std::size_t run = 0; run < centres.size(); ++run)
      found[run] = std::lerp(from, to, range.position(centres[run]));
    return found;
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
  model_options options;
  std::string remarks;

  bool has_likelihood() const {
    return result.sample_size > 0 &&
           (options.measure == "kl" || options.measure == "cross_entropy");
  }
  /// A divergence's excess over the best, as twice the log of the likelihood ratio if there is one.
  double excess(double divergence) const {
    const double nats = options.base ? std::log(*options.base) : 1;
    return (divergence - result.divergence) *
           (has_likelihood() ? 2 * result.sample_size * nats : 1);
  }
  /// The greatest divergence in the 95% region of these parameters, with the others at their best.
  double limit(const grid& shown) const {
    return has_likelihood() ? region_limit(result, shown, options) : -infinity;
  }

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

/// Colours for the excesses, most of which go to those near the best.
scale shades_of(std::vector<double> excesses, bool likelihood) {
  std::erase_if(excesses, [](double value) { return !(value > 0 && value < infinity); });
  if (excesses.empty()) return {0, 1};
  std::ranges::sort(excesses);
  const double foot =
      likelihood ? std::max(excesses.front() / 4, 0.3) : excesses[excesses.size() / 500];
  const double most = std::min(excesses.back(), 1e4 * foot);
  return most < 50 * foot ? scale(0, most) : scale(foot, most, true);
}

std::string curve(const sweep_story& story, const axis& axis, double limit) {
  const direction along(axis, 1, 1500);
  std::vector<double> least(along.centres.size(), infinity);
  for (std::int64_t candidate = 0; candidate < std::ssize(story.divergences); ++candidate) {
    double& kept = least[along.run(candidate)];
    kept = std::min(kept, story.divergences[candidate]);
  }
  legend legend;
  const pen stroke{colour::blue, 2};
  legend.add({legend_entry::mark::line, stroke, story.measured.measure});
  legend.add(story.best_entry());
  if (story.has_likelihood())
    legend.add({legend_entry::mark::area, {colour::pale_blue}, "95% confidence region"});
  if (std::find(least.begin(), least.end(), infinity) != least.end()) {
    legend.add({legend_entry::mark::area, {colour::rule}, "infinite"});
  }

  canvas canvas = story.start(legend);
  const scale y = scale::spanning(least).padded(0.06);
  const panel panel{{axis_margin(y), top, canvas::width - 28, bottom}, along.range, y};
  const std::vector<double> edges = along.edges(panel.area.left, panel.area.right);
  std::string region;
  for (std::size_t run = 0; run < least.size(); ++run) {
    if (least[run] <= limit) region += outline({edges[run], top, edges[run + 1], bottom});
  }
  canvas.fill(region, colour::pale_blue);
  panel.draw_y_axis(canvas, story.measured.label());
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
  const point best = panel.at(axis[story.result.best_index % axis.size()], story.result.divergence);
  canvas.line(best, {best.x, bottom}, {colour::vermilion, 1, "3 3"});
  canvas.dot(best, 5.5, colour::vermilion);
  return canvas.finish();
}

std::string surface(sweep_story story, const direction& across, const direction& up, double limit) {
  std::vector<double> least(across.centres.size() * up.centres.size(), infinity);
  for (std::int64_t candidate = 0; candidate < std::ssize(story.divergences); ++candidate) {
    double& kept = least[up.run(candidate) * across.centres.size() + across.run(candidate)];
    kept = std::min(kept, story.divergences[candidate]);
  }
  const auto inside = std::ranges::count_if(least, [&](double value) { return value <= limit; });
  if (inside == std::ssize(least)) remark(story.remarks, "The whole grid lies in the 95% region.");
  if (inside > 0 && inside < 4 && std::ssize(least) > 16)
    remark(story.remarks, "The 95% region is hardly wider than a cell: sweep a narrower grid.");
  std::vector<double> excesses(least.size()), roots(least.size());
  for (std::size_t cell = 0; cell < least.size(); ++cell) {
    excesses[cell] = std::max(story.excess(least[cell]), 0.);
    // About a minimum it is the root that rises in proportion to the distance.
    roots[cell] = std::sqrt(excesses[cell]);
  }
  const heat_map map(excesses, shades_of(excesses, story.has_likelihood()));
  const pen outline_pen{colour::vermilion, 1.8};
  legend legend;
  legend.add(story.best_entry());
  if (story.has_likelihood())
    legend.add({legend_entry::mark::line, outline_pen, "95% confidence region"});
  map.explain(legend);

  canvas canvas = story.start(legend);
  const box area{axis_margin(up.range), top, canvas::width - map.margin(), bottom};
  const panel panel{area, across.range, up.range};
  map.draw(canvas, across.edges(area.left, area.right), up.edges(bottom, top),
           story.has_likelihood() ? "2 log likelihood ratio"
                                  : story.measured.label() + " above the best");
  if (story.has_likelihood()) {
    const std::string path = contour(roots, across.pixels(area.left, area.right),
                                     up.pixels(bottom, top), std::sqrt(story.excess(limit)));
    canvas.stroke(path, {colour::white, 4});
    canvas.stroke(path, outline_pen);
  }
  panel.draw_x_axis(canvas, across.name);
  panel.draw_y_axis(canvas, up.name, false);
  const parameter_values& best = story.result.best.parameters;
  canvas.dot(panel.at(best[across.name], best[up.name]), 5.5, colour::vermilion);
  return canvas.finish();
}

}  // namespace

std::string sweep_chart(const grid& grid, bool paired, std::span<const double> divergences,
                        const sweep_result& result, const quantity& quantity,
                        std::optional<double> base) {
  const std::int64_t candidates = count_candidates(grid, paired);
  require(std::ssize(divergences) == candidates, "a sweep's chart needs every divergence");
  require(result.best_index >= 0, "the sweep has no best candidate");

  sweep_story story{divergences, result, quantity, {quantity.measure, base}, {}};
  if (result.on_edge) remark(story.remarks, "The best lies on the grid's edge.");
  std::vector<const axis*> varying;
  for (const axis& axis : grid) {
    if (axis.size() > 1) varying.push_back(&axis);
  }
  if (varying.size() < 2)
    return curve(story, varying.empty() ? grid.front() : *varying[0], story.limit(grid));
  if (paired) {
    const auto last = static_cast<double>(candidates - 1);
    return curve(story, axis::linear("candidate", 0, last, candidates), story.limit(grid));
  }
  for (const axis* hidden : std::span(varying).subspan(2)) {
    remark(story.remarks, fmt::format("Each cell is at its best {}.", hidden->name()));
  }
  const std::int64_t stride = candidates / varying[0]->size();
  return surface(story, direction(*varying[0], stride, heat_map::resolution),
                 direction(*varying[1], stride / varying[1]->size(), heat_map::resolution),
                 story.limit({*varying[0], *varying[1]}));
}

}  // namespace kullback::plot
