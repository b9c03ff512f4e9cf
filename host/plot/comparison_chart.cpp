#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"
#include "host/text/text.hpp"
#include "kullback/measure.hpp"

namespace kullback::plot {
namespace {

constexpr std::size_t most_pooled = 60, most_categories = 30;
/// More bins than this that have no names are taken as tokens or the like, in no order.
constexpr std::size_t most_unnamed_in_order = 1024;

struct slot {
  std::string label;
  double p = 0, q = 0, contribution = 0;
};

std::vector<slot> choose_slots(const comparison& data, std::string& remarks) {
  const std::size_t bins = data.p.size();
  const auto sum = [](std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0L);
  };
  const long double p_total = sum(data.p), q_total = sum(data.q);
  require(p_total > 0 && q_total > 0, "a histogram sums to 0");
  const auto pool = [&](std::size_t first, std::size_t count) {
    return slot{data.labels.empty() ? std::to_string(first) : data.labels[first],
                static_cast<double>(sum(data.p.subspan(first, count)) / p_total),
                static_cast<double>(sum(data.q.subspan(first, count)) / q_total),
                static_cast<double>(sum(data.contributions.subspan(first, count)))};
  };

  std::vector<slot> slots;
  const bool ordered = data.ordered && (!data.labels.empty() || bins <= most_unnamed_in_order);
  if (ordered || bins <= most_categories) {
    const std::size_t width = (bins + most_pooled - 1) / most_pooled;
    if (width > 1)
      remark(remarks, fmt::format("Each bar pools {} bins, from the one named.", width));
    for (std::size_t first = 0; first < bins; first += width) {
      slots.push_back(pool(first, std::min(width, bins - first)));
    }
    return slots;
  }
  remark(remarks, fmt::format("The {} of {} bins that contribute most.", most_categories, bins));
  std::vector<std::size_t> order(bins);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return std::abs(data.contributions[left]) > std::abs(data.contributions[right]);
  });
  for (const std::size_t bin : std::span(order).first(most_categories)) {
    slots.push_back(pool(bin, 1));
  }
  return slots;
}

/// A bar from 0 to `value`, over the part of slot `index` between `from` and `to`.
box bar(const panel& panel, std::size_t index, double from, double to, double value) {
  const auto start = static_cast<double>(index);
  return {panel.x_pixel(start + from), panel.y_pixel(value), panel.x_pixel(start + to),
          panel.y_pixel(0)};
}

}  // namespace

std::string comparison_chart(const comparison& data, const quantity& quantity) {
  const std::size_t bins = data.p.size();
  require(bins > 0 && data.q.size() == bins && data.contributions.size() == bins &&
              (data.labels.empty() || data.labels.size() == bins),
          "p, q, the contributions and the labels must have the same length");
  std::string remarks;
  const std::vector<slot> slots = choose_slots(data, remarks);
  std::vector<std::string> names;
  double tallest = 0, least = 0, most = 0;
  bool any_infinite = false;
  for (const slot& slot : slots) {
    names.push_back(slot.label);
    tallest = std::max({tallest, slot.p, slot.q});
    any_infinite |= std::isinf(slot.contribution);
    if (std::isinf(slot.contribution)) continue;
    least = std::min(least, slot.contribution);
    most = std::max(most, slot.contribution);
  }
  if (any_infinite) most = std::max(most, -least) * 1.3;

  const std::string p_name = text::printable(data.p_name, 30);
  const std::string q_name = text::printable(data.q_name, 30);
  legend legend;
  legend.add({legend_entry::mark::area, {colour::blue}, p_name});
  legend.add({legend_entry::mark::area, {colour::orange}, q_name});
  legend.add({legend_entry::mark::area, {colour::faint}, "contribution"});
  if (any_infinite) legend.add({legend_entry::mark::area, {colour::vermilion}, "infinite"});

  const scale across(0, static_cast<double>(slots.size()));
  const scale shares = scale(0, tallest).padded(0.05), parts = scale(least, most).padded(0.05);
  const double right = canvas::width - 24;
  const double margin = std::max(axis_margin(shares), axis_margin(parts));
  const slot_labels foot(std::move(names), right - margin);
  const double left = std::max(margin, foot.overhang());
  const panel upper{{left, 60, right, 250}, across, shares};
  const panel lower{{left, 274, right, 434}, across, parts};

  const double legend_top = lower.area.bottom + foot.height() + 20;
  canvas canvas(
      legend_top + legend.height(),
      fmt::format("{} against {}: {}", p_name, q_name, statement(quantity, data.divergence)),
      remarks);
  // The bins of a distance add up to its square.
  const bool squared = describe_measure(quantity.measure).rooted;
  upper.draw_y_axis(canvas, "share of the total");
  lower.draw_y_axis(canvas, "part of " + (squared ? quantity.measure + "²" : quantity.label()));
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const slot& slot = slots[index];
    canvas.fill(bar(upper, index, 0.1, 0.5, slot.p), colour::blue);
    canvas.fill(bar(upper, index, 0.5, 0.9, slot.q), colour::orange);
    const box part = bar(lower, index, 0.1, 0.9, slot.contribution);
    canvas.fill(part, std::isinf(slot.contribution) ? colour::vermilion : colour::faint);
    if (std::isinf(slot.contribution)) canvas.text({part.centre().x, part.top - 8}, "∞");
  }
  for (const panel& panel : {upper, lower}) {
    canvas.line({left, panel.y_pixel(0)}, {right, panel.y_pixel(0)}, {});
  }
  foot.draw(canvas, lower.area);
  canvas.text({lower.area.centre().x, legend_top - 12}, text::printable(data.x_label, 60),
              {.size = 13});
  legend.draw(canvas, legend_top);
  return canvas.finish();
}

}  // namespace kullback::plot
