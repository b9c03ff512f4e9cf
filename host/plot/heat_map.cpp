#include "host/plot/heat_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kullback::plot {
namespace {

constexpr int levels = 64;

/// Between nine stops of viridis (van der Walt and Smith, CC0), whose lightness rises evenly.
std::string shade(int level) {
  static constexpr int stops[][3] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                     {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                     {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};
  const double along = (level + 0.5) / levels * 8;
  const int stop = static_cast<int>(along);
  const auto channel = [&](int index) {
    return std::lround(std::lerp(stops[stop][index], stops[stop + 1][index], along - stop));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

}  // namespace

heat_map::heat_map(std::vector<double> values)
    : values_(std::move(values)), shades_(scale::spanning(values_)) {}

void heat_map::explain(legend& legend) const {
  if (std::any_of(values_.begin(), values_.end(), [](double value) { return std::isinf(value); })) {
    legend.add({legend_entry::mark::area, {colour::grey}, "infinite"});
  }
}

std::string_view heat_map::ink(double value) const {
  return shades_.position(value) < 0.55 ? colour::white : colour::black;
}

void heat_map::draw(canvas& canvas, std::span<const double> column_edges,
                    std::span<const double> row_edges, std::string_view label) const {
  // One path for each colour keeps the file small.
  std::vector<std::string> paths(levels + 1);
  const std::size_t columns = column_edges.size() - 1;
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const double value = values_[index];
    const int level = std::isfinite(value)
                          ? std::min(levels - 1, static_cast<int>(shades_.position(value) * levels))
                          : levels;
    const std::size_t row = index / columns, column = index % columns;
    paths[level] += outline(
        {column_edges[column], row_edges[row], column_edges[column + 1], row_edges[row + 1]});
  }
  canvas.fill(paths[levels], colour::grey);

  const auto [top, bottom] = std::minmax(row_edges.front(), row_edges.back());
  const box bar{column_edges.back() + 16, top, column_edges.back() + 32, bottom};
  for (int level = 0; level < levels; ++level) {
    const double step = bar.height() / levels, foot = bottom - level * step;
    canvas.fill(paths[level] + outline({bar.left, foot - step, bar.right, foot}), shade(level));
  }
  for (const tick& tick : shades_.ticks(7)) {
    const double y = bottom - shades_.position(tick.value) * bar.height();
    canvas.line({bar.right, y}, {bar.right + 4, y}, {});
    canvas.text({bar.right + 7, y}, tick.label, {.anchor = "start"});
  }
  canvas.text({canvas::width - 24, bar.centre().y},
              std::string(label) + (shades_.logarithmic() ? ", log scale" : ""),
              {.size = 13, .angle = -90});
}

}  // namespace kullback::plot
