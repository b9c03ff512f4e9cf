#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/plot/canvas.hpp"
#include "host/plot/charts.hpp"
#include "host/plot/scale.hpp"

namespace kullback::plot {

/// A plotting area, and the scales that turn values into its pixels.
struct panel {
  box area;
  scale x, y;

  double x_pixel(double value) const { return area.left + x.position(value) * area.width(); }
  double y_pixel(double value) const { return area.bottom - y.position(value) * area.height(); }
  point at(double x_value, double y_value) const { return {x_pixel(x_value), y_pixel(y_value)}; }

  void draw_x_axis(canvas& canvas, std::string_view label) const;
  void draw_y_axis(canvas& canvas, std::string_view label, bool rules = true) const;
};

/// The pixels that a vertical axis takes for its ticks and label.
double axis_margin(const scale& y);

/// Names under equal slots across `area`, slanted and thinned as far as they need. Some may be
/// empty.
class slot_labels {
 public:
  slot_labels(std::vector<std::string> names, double width);
  double height() const { return height_; }
  /// How far the first name may reach left of its slot.
  double overhang() const { return slanted_ ? height_ - 20 : 0; }
  void draw(canvas& canvas, const box& area) const;

 private:
  std::vector<std::string> names_;
  std::size_t stride_ = 1;
  bool slanted_ = false;
  double height_ = 24;
};

struct legend_entry {
  enum class mark { line, area, dot };
  mark shape;
  pen style;
  std::string label;
};

/// Entries in rows that wrap, across the foot of a chart.
class legend {
 public:
  void add(legend_entry entry);
  double height() const { return cursor_.y + 26; }
  void draw(canvas& canvas, double top) const;

 private:
  static constexpr double margin = 24;
  std::vector<std::pair<point, legend_entry>> entries_;
  point cursor_{margin, 0};
};

/// Such as "kl = 0.104792 nats".
std::string statement(const quantity& quantity, double value);
/// Such as "poisson(lambda = 10.7)". A value gets more digits where it is close to 1, or to an end
/// of its domain.
std::string describe(const model& model, int digits);
/// The remark that so large a share of the data is not drawn.
std::string beyond_the_axis(double share);
/// Appends a sentence to a chart's remarks.
void remark(std::string& remarks, std::string_view sentence);
/// Throws `invalid_input` with `message` unless `condition` holds.
void require(bool condition, std::string_view message);

}  // namespace kullback::plot
