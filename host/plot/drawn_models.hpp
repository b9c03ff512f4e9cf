#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/plot/panel.hpp"

namespace kullback::plot {

/// What a model expects of the data. Under exposure that is a mixture, since each count has a mean
/// of its own.
class drawn_model {
 public:
  drawn_model(const model& fitted, const data_set& data, const pen& style);

  std::vector<double> pdf(std::span<const double> x) const { return mixed(kullback::pdf, x); }
  std::vector<double> cdf(std::span<const double> x) const { return mixed(kullback::cdf, x); }
  std::vector<double> quantile(std::span<const double> p) const;

  std::string label;
  pen stroke;
  /// A truncated model is drawn within its ends, and so is one that has an upper end.
  range drawn{-HUGE_VAL, HUGE_VAL};

 private:
  using function = std::vector<double> (*)(const model&, std::span<const double>);
  std::vector<double> mixed(function evaluate, std::span<const double> x) const;

  std::vector<model> parts_;
  std::vector<double> shares_;
};

/// The first five distinct models.
struct drawn_models {
  drawn_models(std::span<const model> given, const data_set& data);

  /// Such as "The data against 3 models".
  std::string title() const;
  /// Where to evaluate them along an axis: at outcomes, if they are discrete.
  std::vector<double> abscissae(const scale& axis) const;

  family_info family;  ///< Of the first.
  std::vector<drawn_model> each;
  std::string remarks;
};

/// A line through the values, which breaks off where it leaves the panel or the range. Returns the
/// points that lie within both.
std::vector<point> draw_curve(canvas& canvas, const panel& panel, std::span<const double> x,
                              std::span<const double> y, range within, const pen& pen);

}  // namespace kullback::plot
