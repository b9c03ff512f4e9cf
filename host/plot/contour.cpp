#include "host/plot/contour.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kullback::plot {

std::string contour(std::span<const double> values, std::span<const double> columns,
                    std::span<const double> rows, double level) {
  // A rough surface could otherwise take a chart past its size.
  constexpr std::size_t longest = 250'000;
  std::string path;
  for (std::size_t row = 0; row + 1 < rows.size() && path.size() < longest; ++row) {
    for (std::size_t column = 0; column + 1 < columns.size(); ++column) {
      const std::size_t across[] = {column, column + 1, column + 1, column},
                        up[] = {row, row, row + 1, row + 1};
      int crossings = 0;
      for (int from = 0; from < 4; ++from) {
        const int to = (from + 1) % 4;
        const double start = values[up[from] * columns.size() + across[from]],
                     end = values[up[to] * columns.size() + across[to]];
        if ((start <= level) == (end <= level)) continue;
        const double along = std::isinf(start + end) ? 0.5 : (level - start) / (end - start);
        path += fmt::format("{}{:.1f} {:.1f}", crossings++ % 2 == 0 ? 'M' : 'L',
                            std::lerp(columns[across[from]], columns[across[to]], along),
                            std::lerp(rows[up[from]], rows[up[to]], along));
      }
    }
  }
  return path;
}

}  // namespace kullback::plot
