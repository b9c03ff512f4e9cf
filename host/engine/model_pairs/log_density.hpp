#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "host/engine/models/distribution.hpp"
#include "kernels/math/compensated.hpp"
#include "kernels/reference/formulas/written.hpp"
#include "kernels/reference/models/textbook.hpp"

namespace kullback {

using reference::fine_log;
using reference::fine_outcome;

/// A model's log-density anywhere at all. Its own float64 code serves wherever that has the digits,
/// and extended precision takes over beside a singular end and far out in a tail.
class log_density {
 public:
  explicit log_density(const model& model);

  /// No end of the support may lie between the anchor and the outcome. If `crowded`, it takes
  /// extended precision.
  fine_log operator()(fine_outcome at, bool crowded = false);

  /// From now on every outcome takes extended precision.
  void refine();
  /// For a formula, whose total was found in float64.
  void divide_by(double log_total);
  bool is_refined() const { return is_refined_; }
  /// About the absolute error of a value near the median.
  double rounding() const;

  /// An end that moves with the shape becomes the other's, if the last digits of the parameters are
  /// all that parts them.
  void share_ends_with(const log_density& other);
  /// What rounding took from a landmark, if that is one of its own ends or corners.
  std::optional<double> residual_at(double landmark) const;
  bool is_same_as(const log_density& other) const;
  bool only_at_whole_numbers() const;

  const distribution law;
  /// Its ends, its quartiles, and where it may have a peak, a corner or a step.
  std::vector<double> landmarks() const;

 private:
  /// The log-density as a line in the log of the distance, from where it can no longer be
  /// evaluated. The rise is NaN if the density is no power of the distance there.
  struct power_law {
    long double log_distance, step;
    fine_log value, rise;  ///< The rise is over one step.
  };

  bool may_be_singular_at(double anchor) const;
  fine_log finely(fine_outcome at);
  fine_log as_written(fine_outcome at, bool in_float64 = false);
  const power_law& power_law_at(double anchor, double way, bool outward);
  /// The least distance from the anchor that `as_written` resolves.
  double nearest_to(double anchor) const;
  reference::textbook_model textbook() const;

  range support_;                ///< As a cell.
  std::vector<double> peaks_;    ///< Landmarks at which a built-in density is finite.
  std::vector<double> corners_;  ///< Those of a formula, at which it may not be.
  math::compensated moving_end_{math::not_a_number};
  bool is_truncated_, is_refined_ = false;
  fine_log log_total_{0};
  double size_of_terms_ = 0;
  std::optional<reference::written_formula> written_;
  std::map<std::tuple<double, double, bool>, power_law> power_laws_;
};

}  // namespace kullback
