#include "host/plot/drawn_models.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/plot/empirical.hpp"
#include "kullback/exposure.hpp"

namespace kullback::plot {
namespace {

// The dashes tell the models apart in print as well.
constexpr std::array<pen, 5> pens{{{colour::vermilion, 2.2},
                                   {colour::blue, 2, "8 4"},
                                   {colour::green, 2, "2 3"},
                                   {colour::black, 1.5, "10 3 2 3"},
                                   {colour::purple, 2, "4 4"}}};
constexpr int most_points = 600, label_digits = 4;

/// Each distinct exposure with its share, or of many, the means of those that are close.
std::vector<step> pooled_exposures(const exposed& data) {
  const empirical exact = empirical_of(counts{data.exposure, data.counts}, {});
  constexpr double most = 100;
  if (static_cast<double>(exact.steps.size()) <= most) return exact.steps;
  const double least = exact.steps[exact.steps[0].lower > 0 ? 0 : 1].lower;
  const double ratio = std::pow(exact.steps.back().lower / least, 1 / most);
  std::vector<step> pools;
  double limit = -1;
  for (const step& each : exact.steps) {
    if (each.lower > limit) pools.push_back({}), limit = each.lower * ratio;
    step& pool = pools.back();
    pool.share += each.share;
    pool.upper = pool.lower += (each.lower - pool.lower) * (each.share / pool.share);
  }
  return pools;
}

}  // namespace

drawn_model::drawn_model(const model& fitted, const data_set& data, const pen& style)
    : label(describe(fitted, label_digits)), stroke(style) {
  const range support = family_named(fitted.family).support;
  drawn = fitted.truncate.value_or(std::isinf(support.upper) ? drawn : support);
  if (const auto* events = std::get_if<exposed>(&data)) {
    for (const step& pool : pooled_exposures(*events)) {
      parts_.push_back(with_exposure(fitted, pool.lower));
      shares_.push_back(pool.share);
    }
  } else {
    parts_ = {fitted};
    shares_ = {1};
  }
}

std::vector<double> drawn_model::mixed(function evaluate, std::span<const double> x) const {
  std::vector<double> sums(x.size());
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const std::vector<double> values = evaluate(parts_[part], x);
    for (std::size_t i = 0; i < x.size(); ++i) sums[i] += shares_[part] * values[i];
  }
  return sums;
}

std::vector<double> drawn_model::quantile(std::span<const double> p) const {
  std::vector<double> low = kullback::quantile(parts_.front(), p);
  if (parts_.size() == 1) return low;
  // A mixture's counts lie between those of its least and its greatest exposure.
  std::vector<double> high = kullback::quantile(parts_.back(), p), middle(p.size());
  for (int round = 0; round < 64 && low != high; ++round) {
    for (std::size_t i = 0; i < p.size(); ++i) middle[i] = std::floor(low[i] / 2 + high[i] / 2);
    const std::vector<double> reached = cdf(middle);
    for (std::size_t i = 0; i < p.size(); ++i) {
      if (reached[i] >= p[i]) {
        high[i] = middle[i];
      } else {
        low[i] = std::min(middle[i] + 1, high[i]);
      }
    }
  }
  return high;
}

drawn_models::drawn_models(std::span<const model> given, const data_set& data) {
  require(!given.empty(), "there is no model to draw");
  family = family_named(given.front().family);
  // A fit at a boundary may be the same model as an earlier one.
  std::set<std::string> labels;
  for (const model& model : given) {
    if (labels.insert(describe(model, label_digits)).second && each.size() < pens.size())
      each.emplace_back(model, data, pens[each.size()]);
  }
  if (labels.size() > each.size())
    remark(remarks, fmt::format("The first {} of {} models.", each.size(), labels.size()));
  if (std::holds_alternative<exposed>(data))
    remark(remarks, "A model is averaged over the exposures.");
}

std::string drawn_models::title() const {
  return each.size() == 1 ? fmt::format("The data against {}", family.name)
                          : fmt::format("The data against {} models", each.size());
}

std::vector<double> drawn_models::abscissae(const scale& axis) const {
  std::vector<double> x;
  for (int index = 0; index <= most_points; ++index) {
    const double value = axis.value_at(double{1} * index / most_points);
    // Adding 0 turns -0 into 0.
    const double at = family.discrete ? std::round(value) + 0.0 : value;
    if ((x.empty() || at > x.back()) && (!family.discrete || axis.holds(at))) x.push_back(at);
  }
  require(!x.empty(), "the data lies outside the model's support");
  return x;
}

std::vector<point> draw_curve(canvas& canvas, const panel& panel, std::span<const double> x,
                              std::span<const double> y, range within, const pen& pen) {
  std::vector<point> stretch, inside;
  for (std::size_t index = 0; index < x.size(); ++index) {
    if (x[index] < within.lower || x[index] > within.upper) continue;
    const point at = panel.at(x[index], y[index]);
    if (panel.y.holds(y[index])) {
      inside.push_back(at);
    } else if (!stretch.empty() && stretch.back().y == at.y) {
      canvas.line(stretch, pen);
      stretch.clear();
    }
    stretch.push_back(at);
  }
  canvas.line(stretch, pen);
  return inside;
}

}  // namespace kullback::plot
