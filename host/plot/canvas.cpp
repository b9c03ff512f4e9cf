#include "host/plot/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/text.hpp"

namespace kullback::plot {
namespace {

std::string escaped(std::string_view raw) {
  std::string markup;
  for (const char letter : text::printable(raw)) {
    if (letter == '<') {
      markup += "&lt;";
    } else if (letter == '>') {
      markup += "&gt;";
    } else if (letter == '&') {
      markup += "&amp;";
    } else {
      markup += letter;
    }
  }
  return markup;
}

}  // namespace

double text_width(std::string_view text, double size) {
  return 0.62 * size * static_cast<double>(text::width(text));
}

std::string outline(const box& area) {
  return fmt::format("M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z", area.left, area.top, area.right,
                     area.bottom, area.left);
}

canvas::canvas(double height, std::string_view title, std::string_view remarks)
    : body_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" )"
          R"(viewBox="0 0 {0} {1:.0f}" font-family="Helvetica,Arial,sans-serif" role="img">)"
          "\n<title>{2}</title>\n",
          width, height, escaped(title))) {
  const auto size_to_fit = [](std::string_view line, double size) {
    return std::min(size, (width - 32) / std::max(1.0, text_width(line, 1)));
  };
  fill({0, 0, width, height + 1}, colour::white);
  text({16, 20}, title, {.anchor = "start", .size = size_to_fit(title, 16)});
  text({16, 41}, remarks,
       {.anchor = "start", .size = size_to_fit(remarks, 12), .colour = colour::faint});
}

void canvas::fill(std::string_view path, std::string_view colour) {
  if (path.empty()) return;
  body_ +=
      fmt::format("<path d=\"{}\" fill=\"{}\" shape-rendering=\"crispEdges\"/>\n", path, colour);
}

void canvas::line(std::span<const point> points, const pen& pen) {
  if (points.size() < 2) return;
  body_ += "<polyline points=\"";
  for (const point& at : points) body_ += fmt::format("{:.1f},{:.1f} ", at.x, at.y);
  body_ += fmt::format(
      R"(" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}" stroke-linejoin="round"/>)"
      "\n",
      pen.colour, pen.width, pen.dashes);
}

void canvas::stroke(std::string_view path, const pen& pen) {
  if (path.empty()) return;
  body_ += fmt::format(
      R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round"/>)"
      "\n",
      path, pen.colour, pen.width);
}

void canvas::dot(point centre, double radius, std::string_view colour) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="#fff"/>)"
                       "\n",
                       centre.x, centre.y, radius, colour);
}

void canvas::text(point at, std::string_view text, const lettering& style) {
  if (text.empty()) return;
  const std::string turn = style.angle == 0 ? ""
                                            : fmt::format(" transform=\"rotate({} {:.1f} {:.1f})\"",
                                                          style.angle, at.x, at.y);
  body_ += fmt::format(
      R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.3g}" text-anchor="{}" fill="{}"{}>{}</text>)"
      "\n",
      at.x, at.y + 0.35 * style.size, style.size, style.anchor, style.colour, turn, escaped(text));
}

}  // namespace kullback::plot
