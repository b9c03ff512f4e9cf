#include "host/plot/panel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/text/text.hpp"
#include "kullback/error.hpp"

namespace kullback::plot {
namespace {

constexpr int vertical_ticks = 7;

double widest(const std::vector<tick>& ticks) {
  double width = 0;
  for (const tick& tick : ticks) width = std::max(width, text_width(tick.label));
  return width;
}

std::string with_scale(std::string_view label, const scale& scale) {
  return text::printable(label, 60) + (scale.logarithmic() ? ", log scale" : "");
}

}  // namespace

double axis_margin(const scale& y) { return 44 + widest(y.ticks(vertical_ticks)); }

void panel::draw_x_axis(canvas& canvas, std::string_view label) const {
  const int room = static_cast<int>(area.width() / (widest(x.ticks(10)) + 20));
  canvas.line({area.left, area.bottom}, {area.right, area.bottom}, {});
  for (const tick& tick : x.ticks(std::clamp(room, 3, 10))) {
    const double pixel = x_pixel(tick.value);
    canvas.line({pixel, area.bottom}, {pixel, area.bottom + 5}, {});
    const double last_fit = canvas::width - text_width(tick.label) / 2;
    canvas.text({std::min(pixel, last_fit), area.bottom + 15}, tick.label);
  }
  canvas.text({area.centre().x, area.bottom + 36}, with_scale(label, x), {.size = 13});
}

void panel::draw_y_axis(canvas& canvas, std::string_view label, bool rules) const {
  for (const tick& tick : y.ticks(vertical_ticks)) {
    const double pixel = y_pixel(tick.value);
    if (rules) canvas.line({area.left, pixel}, {area.right, pixel}, {colour::rule});
    canvas.line({area.left - 5, pixel}, {area.left, pixel}, {});
    canvas.text({area.left - 8, pixel}, tick.label, {.anchor = "end"});
  }
  canvas.line({area.left, area.top}, {area.left, area.bottom}, {});
  canvas.text({20, area.centre().y}, with_scale(label, y), {.size = 13, .angle = -90});
}

slot_labels::slot_labels(std::vector<std::string> names, double width) : names_(std::move(names)) {
  double longest = 0;
  for (std::string& name : names_) {
    name = text::printable(name, 22);
    longest = std::max(longest, text_width(name));
  }
  const auto named = std::count_if(names_.begin(), names_.end(),
                                   [](const std::string& name) { return !name.empty(); });
  const double slot = width / static_cast<double>(std::max<std::ptrdiff_t>(1, named));
  slanted_ = longest + 4 > slot;
  if (slanted_) {
    stride_ = static_cast<std::size_t>(std::ceil(17 / slot));
    height_ = 20 + 0.71 * longest;
  }
}

void slot_labels::draw(canvas& canvas, const box& area) const {
  const double slot = area.width() / static_cast<double>(names_.size());
  for (std::size_t index = 0; index < names_.size(); index += stride_) {
    canvas.text({area.left + (static_cast<double>(index) + 0.5) * slot, area.bottom + 12},
                names_[index], slanted_ ? lettering{.anchor = "end", .angle = -45} : lettering{});
  }
}

void legend::add(legend_entry entry) {
  entry.label = text::printable(entry.label, 96);
  const double width = 48 + text_width(entry.label);
  if (cursor_.x > margin && cursor_.x + width > canvas::width) cursor_ = {margin, cursor_.y + 20};
  entries_.emplace_back(cursor_, std::move(entry));
  cursor_.x += width;
}

void legend::draw(canvas& canvas, double top) const {
  for (const auto& [offset, entry] : entries_) {
    const double x = offset.x, y = top + offset.y + 10;
    if (entry.shape == legend_entry::mark::line) {
      canvas.line({x, y}, {x + 26, y}, entry.style);
    } else if (entry.shape == legend_entry::mark::area) {
      canvas.fill({x + 8, y - 6, x + 26, y + 6}, entry.style.colour);
    } else {
      canvas.dot({x + 20, y}, 5.5, entry.style.colour);
    }
    canvas.text({x + 32, y}, entry.label, {.anchor = "start"});
  }
}

std::string statement(const quantity& quantity, double value) {
  if (std::isinf(value)) return quantity.measure + " is infinite";
  return fmt::format("{} = {:.6g}{}{}", quantity.measure, value, quantity.unit.empty() ? "" : " ",
                     quantity.unit);
}

std::string describe(const model& model, int digits) {
  std::string listed;
  for (const auto& [name, value] : model.parameters) {
    listed += fmt::format("{}{} = {:.{}g}", listed.empty() ? "" : ", ", name, value, digits);
  }
  return fmt::format("{}({})", family_named(model.family).name, listed);
}

void remark(std::string& remarks, std::string_view sentence) {
  if (!remarks.empty()) remarks += ' ';
  remarks += sentence;
}

void require(bool condition, std::string_view message) {
  if (!condition) throw invalid_input(fmt::format("plot: {}", message));
}

}  // namespace kullback::plot
