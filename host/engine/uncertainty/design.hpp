#pragma once

#include "host/engine/models/data_group.hpp"
#include "host/engine/models/quantile_table.hpp"
#include "host/engine/uncertainty/fit_basis.hpp"

namespace kullback {

/// How a fit's data came about, so that more like it can be drawn: its size, and its bins,
/// rounding, limits or exposures.
class design {
 public:
  /// Throws `invalid_input` for data that has no sample size.
  explicit design(const fit_basis& basis);

  /// The design in a back end's memory.
  struct resident {
    draw_sets job;
    data_arrays shared;  ///< What all the data sets have in common.
  };
  double bytes() const;
  resident brought_to(stage_runner& stages) const;
  /// Draws so many data sets into that memory.
  data_arrays draw(stage_runner& stages, resident own, std::uint64_t seed, std::int64_t first,
                   std::int64_t count) const;

  data_kind kind() const { return kind_; }
  /// The values in one data set.
  std::int64_t size() const { return job_.size; }
  censoring side() const { return job_.side; }
  /// Whether its rows are drawn again, since no model says how they came to be censored.
  bool redraws_rows() const { return kind_ == data_kind::censored && side() == censoring::none; }
  /// The fit's data, with its limits in the form that the drawn ones have.
  const data_set& observed() const { return observed_; }

 private:
  void find_side(const data_view& data);
  void plan_sample(const tally& seen, double open_from);
  void plan_bins(const data_view& data);
  void plan_censored(const tally& seen);
  void plan_exposed(const tally& seen);
  distribution model_for(double exposure) const;
  /// Draws each count from its own exposure's model, on the host.
  std::vector<double> invert_each(std::uint64_t seed, std::int64_t first, std::int64_t count) const;
  void take_size();
  void draw_values(draw_scheme scheme, const distribution& from);
  void draw_counts(std::vector<double> masses);
  void find_rounding(const tally& seen);

  const fit_basis& basis_;
  data_set observed_;
  data_kind kind_;
  draw_sets job_;
  std::optional<quantile_table> table_;
  std::vector<double> values_, partners_, chances_;
  std::vector<double> lower_, upper_, counts_;  // Of `observed_`.
};

}  // namespace kullback
