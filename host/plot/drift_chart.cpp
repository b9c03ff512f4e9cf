#include "host/plot/drift_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/heat_map.hpp"
#include "host/text/text.hpp"
#include "support/rounding.hpp"

namespace kullback::plot {
namespace {

constexpr std::int64_t most_panels = 60, panels_without_drift = 4, most_map_rows = 60,
                       most_slots = 14;
constexpr double panel_width = canvas::width / 2;

/// The worst row of each column, the worst first.
std::vector<const drift_row*> worst_rows(const drift_result& result) {
  std::vector<const drift_row*> worst;
  std::vector<bool> seen(result.columns.size());
  for (const drift_row& row : result.rows) {
    if (!seen[row.column]) worst.push_back(&row);
    seen[row.column] = true;
  }
  return worst;
}

/// A label that fits under neighbouring bins.
std::string label_of_run(const counted_column& column, std::int64_t first, std::int64_t end) {
  const std::string &low = column.labels[first], &high = column.labels[end - 1];
  if (end - first == 1 && (low.size() <= 22 || column.bins.edges.empty())) return low;
  if (column.bins.edges.empty())
    return column.kind == column_kind::date ? "from " + low : low + " to " + high;
  if (low.starts_with('[')) return "from " + low.substr(1, low.find(',') - 1);
  const std::size_t comma = high.find(',');
  return comma == high.npos ? low : "< " + high.substr(comma + 2, high.size() - comma - 3);
}

/// One row's histograms side by side.
class histogram_panel {
 public:
  histogram_panel(const drift_result& result, const drift_row& row) : row_(row) {
    const counted_column& column = result.columns[row.column];
    title_ = result.groups.empty() ? text::printable(column.name, 42)
                                   : text::printable(column.name, 22) + ", " +
                                         text::printable(result.groups[row.group], 18);
    choose_slots(column);
  }

  double height() const { return 190 + foot().height(); }

  void draw(canvas& canvas, point corner, const quantity& quantity) const {
    double tallest = 0;
    for (const slot& each : slots_) tallest = std::max({tallest, each.current, each.reference});
    const panel panel{{corner.x + left, corner.y + 46, corner.x + right, corner.y + 176},
                      scale(0, static_cast<double>(slots_.size())),
                      scale(0, 100 * tallest).padded(0.05)};
    canvas.text({corner.x + 16, corner.y + 10}, title_, {.anchor = "start", .size = 14});
    canvas.text({corner.x + 16, corner.y + 28},
                fmt::format("{} {:.3g}, noise floor {:.2g}, q-value {:.2g}", quantity.measure,
                            row_.divergence, row_.noise_floor, row_.q_value),
                {.anchor = "start", .size = 11, .colour = colour::faint});
    for (const tick& tick : panel.y.ticks(5)) {
      const double y = panel.y_pixel(tick.value);
      canvas.line({panel.area.left, y}, {panel.area.right, y}, {colour::rule});
      canvas.text({panel.area.left - 6, y}, tick.label + "%", {.anchor = "end", .size = 11});
    }
    std::string bars[2];
    for (double at = 0; const slot& each : slots_) {
      const auto bar = [&](double from, double share) {
        return outline({panel.x_pixel(at + from), panel.y_pixel(100 * share),
                        panel.x_pixel(at + from + 0.4), panel.area.bottom});
      };
      bars[0] += bar(0.1, each.current);
      bars[1] += bar(0.5, each.reference);
      ++at;
    }
    canvas.fill(bars[0], colour::blue);
    canvas.fill(bars[1], colour::orange);
    canvas.line({panel.area.left, panel.area.bottom}, {panel.area.right, panel.area.bottom}, {});
    foot().draw(canvas, panel.area);
  }

 private:
  static constexpr double left = 72, right = panel_width - 16;

  struct slot {
    std::string label;
    double current = 0, reference = 0;
  };

  /// Of many bins, neighbours are pooled or, among categories, those that moved least.
  void choose_slots(const counted_column& column) {
    const auto current = column.current_counts(row_.group);
    const auto reference = column.reference_counts(row_.group);
    const double current_total = std::accumulate(current.begin(), current.end(), 0.0);
    const double reference_total = std::accumulate(reference.begin(), reference.end(), 0.0);
    std::vector<slot> bins;
    for (std::size_t at = 0; at < current.size(); ++at)
      bins.push_back(
          {column.labels[at], current[at] / current_total, reference[at] / reference_total});
    const std::int64_t size = std::ssize(bins) - column.has_missing;
    const auto pool = [&](std::int64_t first, std::int64_t end, std::string label) {
      slot& pooled = slots_.emplace_back(slot{std::move(label)});
      for (; first < end; ++first) {
        pooled.current += bins[first].current;
        pooled.reference += bins[first].reference;
      }
    };
    if (size > most_slots && column.kind == column_kind::category) {
      const auto movement = [&](const slot& bin) {
        return std::pair(bin.label == column.labels[row_.top_bin],
                         std::abs(bin.current - bin.reference));
      };
      std::partial_sort(bins.begin(), bins.begin() + most_slots - 1, bins.begin() + size,
                        [&](const slot& a, const slot& b) { return movement(a) > movement(b); });
      slots_.assign(bins.begin(), bins.begin() + most_slots - 1);
      pool(most_slots - 1, size, fmt::format("{} others", size - most_slots + 1));
    } else {
      const std::int64_t width = ceil_div(size, most_slots);
      for (std::int64_t first = 0; first < size; first += width) {
        const std::int64_t end = std::min(first + width, size);
        pool(first, end, label_of_run(column, first, end));
      }
    }
    if (column.has_missing) slots_.push_back(bins.back());
  }

  slot_labels foot() const {
    std::vector<std::string> names;
    for (const slot& each : slots_) names.push_back(each.label);
    return {std::move(names), right - left};
  }

  const drift_row& row_;
  std::string title_;
  std::vector<slot> slots_;
};

/// Columns down and groups across. Of many groups, a cell shows the worst of its neighbours.
class group_map {
 public:
  group_map(const drift_result& result, std::span<const drift_row* const> worst)
      : result_(result),
        worst_(worst),
        pooled_(ceil_div(std::ssize(result.groups), heat_map::resolution)),
        across_(ceil_div(std::ssize(result.groups), pooled_)),
        drifted_(worst.size() * across_),
        map_(excesses()) {
    for (const drift_row* row : worst) left_ = std::max(left_, 24 + text_width(name_of(*row)));
  }

  std::int64_t pooled() const { return pooled_; }
  const heat_map& shades() const { return map_; }
  double height() const { return cells_height() + foot().height() + 16; }

  void draw(canvas& canvas, double top, const quantity& quantity) const {
    const box area{left_, top, right(), top + cells_height()};
    const auto edges = [](double from, double to, std::size_t count) {
      std::vector<double> pixels;
      for (std::size_t at = 0; at <= count; ++at)
        pixels.push_back(std::lerp(from, to, static_cast<double>(at) / static_cast<double>(count)));
      return pixels;
    };
    const auto x = edges(area.left, area.right, across_),
               y = edges(area.top, area.bottom, worst_.size());
    map_.draw(canvas, x, y, quantity.measure + " − noise floor");
    const double reach = std::min(3.5, (x[1] - x[0]) / 4);
    for (std::size_t row = 0; row < worst_.size(); ++row) {
      const double middle = (y[row] + y[row + 1]) / 2;
      canvas.text({area.left - 8, middle}, name_of(*worst_[row]), {.anchor = "end"});
      for (std::int64_t at = 0; at < across_; ++at) {
        if (drifted_[row * across_ + at])
          canvas.dot({(x[at] + x[at + 1]) / 2, middle}, std::round(10 * reach) / 10,
                     colour::vermilion);
      }
    }
    foot().draw(canvas, area);
  }

 private:
  std::vector<double> excesses() {
    std::vector<std::int64_t> place(result_.columns.size(), -1);
    for (std::int64_t at = 0; at < std::ssize(worst_); ++at) place[worst_[at]->column] = at;
    std::vector<double> cells(drifted_.size());
    for (const drift_row& row : result_.rows) {
      if (place[row.column] < 0) continue;
      const std::int64_t cell = place[row.column] * across_ + row.group / pooled_;
      cells[cell] = std::max(cells[cell], row.divergence - row.noise_floor);
      drifted_[cell] = drifted_[cell] || row.drifted;
    }
    return cells;
  }

  std::string name_of(const drift_row& row) const {
    return text::printable(result_.columns[row.column].name, 22);
  }
  double right() const { return canvas::width - 24 - map_.margin(); }
  double cells_height() const { return std::max(160., 20. * static_cast<double>(worst_.size())); }
  slot_labels foot() const {
    std::vector<std::string> names;
    for (std::int64_t at = 0; at < across_; ++at) names.push_back(result_.groups[at * pooled_]);
    return {std::move(names), right() - left_};
  }

  const drift_result& result_;
  std::span<const drift_row* const> worst_;
  std::int64_t pooled_, across_;
  std::vector<bool> drifted_;
  heat_map map_;
  double left_ = 88;
};

}  // namespace

std::string drift_chart(const drift_result& result, const quantity& quantity,
                        std::string_view current_name, std::string_view reference_name) {
  const std::vector<const drift_row*> worst = worst_rows(result);
  const std::int64_t drifted =
      std::count_if(worst.begin(), worst.end(), [](const drift_row* row) { return row->drifted; });
  const std::int64_t shown = drifted > 0 ? std::min(drifted, most_panels)
                                         : std::min(std::ssize(worst), panels_without_drift);
  std::string remarks;
  if (drifted == 0) remark(remarks, "The columns that came closest.");
  if (shown < drifted) remark(remarks, fmt::format("The {} worst.", shown));

  legend legend;
  legend.add({legend_entry::mark::area, {colour::blue}, text::printable(current_name, 30)});
  legend.add({legend_entry::mark::area, {colour::orange}, text::printable(reference_name, 30)});
  std::optional<group_map> map;
  if (!result.groups.empty()) {
    map.emplace(result, std::span(worst).first(std::min(std::ssize(worst), most_map_rows)));
    if (drifted > 0) legend.add({legend_entry::mark::dot, {colour::vermilion}, "drifted"});
    map->shades().explain(legend);
    if (std::ssize(worst) > most_map_rows)
      remark(remarks, fmt::format("The map has the {} worst columns.", most_map_rows));
    if (map->pooled() > 1)
      remark(remarks, fmt::format("A cell is the worst of {} groups.", map->pooled()));
  }
  remark(remarks, map ? "Bars are shares of the rows, in a column's worst group."
                      : "Bars are shares of the rows.");

  std::vector<histogram_panel> panels;
  for (const drift_row* row : std::span(worst).first(shown)) panels.emplace_back(result, *row);
  const double map_top = 56 + legend.height();
  std::vector<double> tops{map_top + (map ? map->height() + 8 : 0)};
  for (std::int64_t at = 0; at < shown; at += 2)
    tops.push_back(tops.back() +
                   std::max(panels[at].height(), panels[std::min(at + 1, shown - 1)].height()));

  canvas canvas(tops.back(), result.summary.substr(0, result.summary.find_first_of(":.")), remarks);
  legend.draw(canvas, 52);
  if (map) map->draw(canvas, map_top, quantity);
  for (std::int64_t at = 0; at < shown; ++at)
    panels[at].draw(canvas, {at % 2 == 0 ? 0 : panel_width, tops[at / 2]}, quantity);
  return canvas.finish();
}

}  // namespace kullback::plot
