#include "host/plot/panel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/text/numbers.hpp"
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

/// Enough to show two digits of the distance from 1, and from each end of a domain such as "(0,
/// 2)".
int digits_for(double value, std::string_view domain, int least) {
  const auto to_tell_from = [&](std::optional<double> end) {
    if (!end || std::isinf(*end) || value == *end) return 0.;
    return std::min(17., 1 + std::ceil(std::log10(std::abs(*end / (value - *end)))));
  };
  double digits = std::abs(value - 1) > 1e-9 ? std::max<double>(least, to_tell_from(1)) : least;
  if (const std::size_t comma = domain.find(", "); comma != domain.npos && comma > 0) {
    for (const auto end :
         {domain.substr(1, comma - 1), domain.substr(comma + 2, domain.size() - comma - 3)})
      digits = std::max(digits, to_tell_from(text::parse_plain(end, '.')));
  }
  return static_cast<int>(digits);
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
  const family_info family = family_named(model.family);
  std::string listed;
  for (const auto& [name, value] : model.parameters) {
    const auto known = std::ranges::find(family.parameters, name, &parameter_info::name);
    const std::string domain = known != family.parameters.end() ? known->domain : "";
    listed += fmt::format("{}{} = {:.{}g}", listed.empty() ? "" : ", ", name, value,
                          digits_for(value, domain, digits));
  }
  return fmt::format("{}({})", family.name, listed);
}

std::string beyond_the_axis(double share) {
  return fmt::format("{:.2g}% of the data lies beyond the axis.", 100 * share);
}

void remark(std::string& remarks, std::string_view sentence) {
  if (!remarks.empty() && !sentence.empty()) remarks += ' ';
  remarks += sentence;
}

void require(bool condition, std::string_view message) {
  if (!condition) throw invalid_input(fmt::format("plot: {}", message));
}

}  // namespace kullback::plot
