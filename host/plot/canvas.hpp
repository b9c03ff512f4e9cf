#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace kullback::plot {

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
namespace colour {
inline constexpr std::string_view blue = "#0072b2", vermilion = "#d55e00", green = "#009e73",
                                  purple = "#cc79a7", orange = "#e69f00", black = "#222",
                                  white = "#fff", rule = "#e4e4e4", grey = "#c4c4c4",
                                  faint = "#5f5f5f", pale_blue = "#dcedf7";
}

struct point {
  double x, y;
};

struct box {
  double left, top, right, bottom;
  double width() const { return right - left; }
  double height() const { return bottom - top; }
  point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
};

struct pen {
  std::string_view colour = colour::black;
  double width = 1;
  std::string_view dashes = "none";
};

struct lettering {
  std::string_view anchor = "middle";  ///< Or "start" or "end".
  double size = 12;
  std::string_view colour = colour::black;
  double angle = 0;
};

/// A generous estimate in pixels, since the reader's font is unknown.
double text_width(std::string_view text, double size = 12);

/// The outline of `area` as SVG path data.
std::string outline(const box& area);

/// An SVG document, drawn back to front in pixels.
class canvas {
 public:
  static constexpr double width = 760;

  /// Starts with a title, and a line of remarks under it.
  canvas(double height, std::string_view title, std::string_view remarks);

  void fill(const box& area, std::string_view colour) { fill(outline(area), colour); }
  void fill(std::string_view path, std::string_view colour);
  void line(std::span<const point> points, const pen& pen);
  void line(point from, point to, const pen& pen) { line(std::array{from, to}, pen); }
  void stroke(std::string_view path, const pen& pen);
  void dot(point centre, double radius, std::string_view colour);
  /// `at` is level with the middle of the letters. Any text is safe here.
  void text(point at, std::string_view text, const lettering& style = {});
  std::string finish() const { return body_ + "</svg>\n"; }

 private:
  std::string body_;
};

}  // namespace kullback::plot
