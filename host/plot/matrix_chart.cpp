#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/plot/cluster_order.hpp"
#include "host/plot/heat_map.hpp"
#include "host/text/text.hpp"
#include "kullback/context.hpp"

namespace kullback::plot {
namespace {

/// The first of `size` items that falls in `cell`, when they are shared among `cells`.
std::int64_t first_in(std::int64_t cell, std::int64_t cells, std::int64_t size) {
  return (cell * size + cells - 1) / cells;
}

std::vector<std::string> cell_names(std::span<const std::string> names, std::int64_t cells,
                                    std::int64_t size) {
  require(names.empty() || std::ssize(names) == size, "the names do not match the matrix");
  std::vector<std::string> shown;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    shown.push_back(names.empty() ? "" : text::printable(names[first_in(cell, cells, size)], 22));
  }
  if (names.empty()) {
    for (const tick& tick : scale(0, static_cast<double>(size - 1)).whole().ticks(12)) {
      const std::int64_t index = std::llround(tick.value);
      if (index < size) shown[index * cells / size] = tick.label;
    }
  }
  return shown;
}

std::vector<double> even_edges(double from, double to, std::int64_t cells) {
  std::vector<double> edges;
  for (std::int64_t edge = 0; edge <= cells; ++edge) {
    edges.push_back(std::lerp(from, to, static_cast<double>(edge) / static_cast<double>(cells)));
  }
  return edges;
}

}  // namespace

matrix_chart::matrix_chart(std::int64_t rows, std::int64_t columns, bool by_cluster)
    : rows_(rows),
      columns_(columns),
      cell_rows_(std::min<std::int64_t>(rows, heat_map::resolution)),
      cell_columns_(std::min<std::int64_t>(columns, heat_map::resolution)) {
  require(rows > 0 && columns > 0, "the matrix is empty");
  cells_.resize(cell_rows_ * cell_columns_);
  if (!by_cluster) return;
  require(rows == columns,
          "only a matrix of one set of rows with itself can be ordered by cluster");
  require(rows < 1000 || 6.0 * rows * rows < static_cast<double>(available_memory()),
          "the matrix is too large to order by cluster in the memory that is free");
  held_.resize(rows * columns);
}

template <class T>
void matrix_chart::add_block(std::int64_t first_row, matrix_view<const T> block) {
  require(first_row >= 0 && first_row + block.rows <= rows_ && block.columns == columns_,
          "the block lies outside the matrix");
  if (!held_.empty()) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      for (std::int64_t column = 0; column < columns_; ++column)
        held_[(first_row + row) * columns_ + column] = static_cast<float>(block(row, column));
    }
    return;
  }
  for (std::int64_t row = 0; row < block.rows; ++row) {
    cell* target = &cells_[(first_row + row) * cell_rows_ / rows_ * cell_columns_];
    for (std::int64_t next = 1, column = 0; next <= cell_columns_; ++next, ++target) {
      cell pooled = *target;
      for (const auto end = first_in(next, cell_columns_, columns_); column < end; ++column) {
        const double value = block(row, column);
        const bool finite = std::isfinite(value);
        pooled.sum += finite ? value : 0;
        pooled.finite += finite;
        pooled.infinite += !finite;
      }
      *target = pooled;
    }
  }
}

void matrix_chart::add(std::int64_t first_row, matrix_view<const float> block) {
  add_block(first_row, block);
}

void matrix_chart::add(std::int64_t first_row, matrix_view<const double> block) {
  add_block(first_row, block);
}

std::string matrix_chart::draw_by_cluster(std::span<const std::string> row_names,
                                          std::span<const std::string> column_names,
                                          const quantity& quantity) const {
  const matrix_view<const float> whole{held_.data(), rows_, columns_};
  const std::vector<std::int64_t> order = cluster_order(whole);
  matrix_chart ordered(rows_, columns_);
  std::vector<float> line(columns_);
  for (std::int64_t row = 0; row < rows_; ++row) {
    for (std::int64_t at = 0; at < columns_; ++at) line[at] = whole(order[row], order[at]);
    ordered.add(row, matrix_view<const float>{line.data(), 1, columns_});
  }
  const auto in_order = [&](std::span<const std::string> names) {
    require(names.empty() || std::ssize(names) == rows_, "the names do not match the matrix");
    std::vector<std::string> moved;
    moved.reserve(order.size());
    for (const std::int64_t row : order)
      moved.push_back(names.empty() ? std::to_string(row) : names[row]);
    return moved;
  };
  return ordered.draw(in_order(row_names), in_order(column_names), quantity);
}

std::string matrix_chart::draw(std::span<const std::string> row_names,
                               std::span<const std::string> column_names,
                               const quantity& quantity) const {
  if (!held_.empty()) return draw_by_cluster(row_names, column_names, quantity);
  std::vector<double> means;
  std::int64_t infinite = 0;
  for (const cell& pooled : cells_) {
    infinite += pooled.infinite;
    means.push_back(pooled.finite > 0 ? pooled.sum / static_cast<double>(pooled.finite)
                                      : std::numeric_limits<double>::infinity());
  }
  std::string remarks = "Each row is p and each column is q.";
  if (cell_rows_ < rows_ || cell_columns_ < columns_) {
    remark(remarks, "A cell is the mean of a block's finite values.");
  }
  if (infinite > 0) remark(remarks, fmt::format("Infinite pairs: {}.", infinite));

  const heat_map map(means);
  const std::vector<std::string> side = cell_names(row_names, cell_rows_, rows_);
  double left = 0;
  for (const std::string& name : side) left = std::max(left, 44 + text_width(name));
  const double right = canvas::width - map.margin();
  const slot_labels foot(cell_names(column_names, cell_columns_, columns_), right - left);
  const double height = std::clamp(36.0 * static_cast<double>(cell_rows_), 200.0, 480.0);
  const box area{std::max(left, foot.overhang()), 60, right, 60 + height};
  legend legend;
  map.explain(legend);

  const double legend_top = area.bottom + foot.height() + 14;
  canvas canvas(legend_top + legend.height(),
                fmt::format("{} of {} × {} pairs", quantity.label(), rows_, columns_), remarks);
  const auto x = even_edges(area.left, area.right, cell_columns_);
  const auto y = even_edges(area.top, area.bottom, cell_rows_);
  map.draw(canvas, x, y, quantity.label());
  const double cell_height = y[1] - y[0];
  const std::int64_t stride = row_names.empty() ? 1 : std::lround(std::ceil(14 / cell_height));
  for (std::int64_t row = 0; row < cell_rows_; row += stride) {
    canvas.text({area.left - 6, y[row] + cell_height / 2}, side[row], {.anchor = "end"});
  }
  if (x[1] - x[0] >= 48 && cell_height >= 16) {
    for (std::int64_t index = 0; index < std::ssize(means); ++index) {
      const std::int64_t row = index / cell_columns_, column = index % cell_columns_;
      const double value = means[index];
      canvas.text(box{x[column], y[row], x[column + 1], y[row + 1]}.centre(),
                  std::isinf(value) ? "∞" : fmt::format("{:.3g}", value),
                  {.size = 10, .colour = map.ink(value)});
    }
  }
  foot.draw(canvas, area);
  canvas.text({20, area.centre().y}, "p", {.size = 13});
  canvas.text({area.centre().x, legend_top - 4}, "q", {.size = 13});
  legend.draw(canvas, legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
