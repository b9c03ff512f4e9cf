#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "host/plot/panel.hpp"

namespace kullback::plot {

/// Coloured cells and the bar that explains them. An infinite value is grey.
class heat_map {
 public:
  /// The most cells along a side; finer input is pooled.
  static constexpr int resolution = 120;

  /// `values` is row-major.
  explicit heat_map(std::vector<double> values);
  heat_map(std::vector<double> values, scale shades)
      : values_(std::move(values)), shades_(shades) {}

  /// The pixels that the colour bar takes to the right of the cells.
  double margin() const { return 44 + axis_margin(shades_); }
  /// Adds an entry for infinite values, if there are any.
  void explain(legend& legend) const;
  /// Draws the cells between these pixel edges, and the colour bar beside them.
  void draw(canvas& canvas, std::span<const double> column_edges, std::span<const double> row_edges,
            std::string_view label) const;
  /// A colour for text on a cell of this value.
  std::string_view ink(double value) const;

 private:
  std::vector<double> values_;
  scale shades_;
};

}  // namespace kullback::plot
