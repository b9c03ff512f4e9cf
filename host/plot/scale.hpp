#pragma once

#include <span>
#include <string>
#include <vector>

namespace kullback::plot {

struct tick {
  double value;
  std::string label;
};

/// A range of values laid along an axis.
class scale {
 public:
  /// An empty range is widened.
  scale(double lower, double upper, bool logarithmic = false);
  /// Spans the finite values, logarithmically if most would otherwise be squeezed at the bottom.
  static scale spanning(std::span<const double> values);
  /// `with_zero` takes the logarithm of 1 more than each value, which makes room for a count of 0.
  static scale in_logarithms(double lower, double upper, bool with_zero);

  /// With `share` of its length added at each end. An end at 0 stays there.
  scale padded(double share) const;
  /// Labels only whole numbers.
  scale whole() const;

  /// Where `value` lies, from 0 to 1; beyond the range, at its end.
  double position(double value) const;
  bool holds(double value) const { return value >= lower_ && value <= upper_; }
  double value_at(double position) const;
  bool logarithmic() const { return logarithmic_; }
  /// Round values in the range, about `count` at most.
  std::vector<tick> ticks(int count) const;

 private:
  std::vector<tick> decade_ticks(int count) const;

  double lower_, upper_;
  bool logarithmic_;
  double least_step_ = 0;
  double shift_ = 0;  ///< What is added before the logarithm.
};

}  // namespace kullback::plot
