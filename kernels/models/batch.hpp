#pragma once

#include <cstdint>

#include "kernels/math/scalar.hpp"
#include "kullback/terms.hpp"

// Data sets as the caller gave them, in a back end's memory, and what is found out about each.

namespace kullback {

/// The observations, outcomes, edges or x of one data set, and its weights if it has any.
struct data_view {
  const double* values = nullptr;
  const double* weights = nullptr;
  std::int64_t size = 0, weight_count = 0;
  /// The upper limit or the exposure that is paired with each value, if any is.
  const double* partners = nullptr;
  std::int64_t partner_count = 0;

  KULLBACK_HD double weight(std::int64_t i) const { return weight_count > 0 ? weights[i] : 1; }
};

/// Data sets of one kind: those `listed`, or evenly spaced ones from the `first`.
struct batch_view {
  data_kind kind = {};
  std::int64_t size = 0;
  std::int64_t most_values = 0;  ///< Of any one data set.
  const data_view* listed = nullptr;
  data_view first = {};
  std::int64_t value_stride = 0, weight_stride = 0, partner_stride = 0;
  bool may_stay_unsorted = false;  ///< Whether continuous observations serve only for moments.

  KULLBACK_HD data_view operator[](std::int64_t set) const {
    if (listed != nullptr) return listed[set];
    return {first.values + set * value_stride,
            first.weights + set * weight_stride,
            first.size,
            first.weight_count,
            first.partners + set * partner_stride,
            first.partner_count};
  }
};

/// Whether the data is cells already.
constexpr bool is_binned(data_kind kind) {
  return kind == data_kind::bins || kind == data_kind::density;
}
/// Whether each value has a partner. Such data has a likelihood, but no histogram.
constexpr bool is_paired(data_kind kind) {
  return kind == data_kind::censored || kind == data_kind::exposed;
}
/// Whether the data is just outcomes that were seen.
constexpr bool is_sample(data_kind kind) { return !is_binned(kind) && !is_paired(kind); }

/// Why a data set has no result, or a fit no single optimum. The comments say which of a
/// `diagnosis`' index, first and second each one sets.
enum class finding {
  none,
  // Whatever the family.
  empty,
  sizes_differ,       // how many values, how many weights
  value_not_finite,   // index, value
  weight_not_finite,  // index, weight
  negative_weight,    // index, weight
  no_weight,
  weights_overflow,
  not_rising,  // index, value, the one before
  single_position,
  input_changed,
  partners_differ,  // how many values, how many partners
  bad_limits,       // index, limits
  bad_exposure,     // index, exposure
  // Against a family.
  density_of_discrete,
  open_continuous,
  not_a_count,         // index, value
  outside_support,     // index, value
  outside_truncation,  // index, value
  constant_sample,     // value
  range_overflows,
  area_not_normal,     // area
  bin_without_count,   // index, edges
  edge_too_large,      // index, edge
  cell_outside_model,  // edges
  needs_likelihood,
  has_histogram,
  takes_no_exposure,
  limits_without_count,  // index, limits
  limits_outside_model,  // index, limits
  // In a fit.
  limits_overlap,  // the range that all share
  constant_data,
  beyond_trials,  // outcome, trials
  collapsed,
  within_bins,  // edges
  // Why a candidate scores +inf.
  impossible_truncation,
  impossible_cell,     // edges
  impossible_outcome,  // outcome
  divergence_overflows,
  // What is wrong with a candidate of a defined family.
  formula_diverges,        // outcome
  formula_negative,        // outcome
  formula_undefined,       // outcome
  formula_infinite,        // outcome
  formula_inaccurate,      // outcome
  formula_not_normalised,  // total
  formula_has_other_cdf,   // outcome, error
  at_formula_wall,         // parameter
  // In a fit.
  below_threshold,  // parameter, outcome, threshold
};

/// A finding as data, which the host puts in words.
struct diagnosis {
  finding found = finding::none;
  std::int64_t index = 0;
  double first = 0, second = 0;

  KULLBACK_HD explicit operator bool() const { return found != finding::none; }
};

/// Weighted sums of the distance from a centre near the mean, and of its square.
struct spread_sums {
  double centre = 0, drift = 0, square = 0;
};

/// A large continuous sample in narrow cells, each with its upper edge. The first cell holds only
/// the least observation, and the last ends on the greatest.
struct fine_histogram {
  static constexpr std::int64_t room = (1 << 15) + 2;

  double *edges = nullptr, *counts = nullptr;
  std::int64_t size = 0;
};

/// What is known of a data set whatever the family, so that a ranking finds that only once.
struct tally {
  /// The distinct outcomes of a sample, in rising order, and how often each was seen.
  double *values = nullptr, *counts = nullptr;
  std::int64_t size = 0;
  double total = 1;
  bool whole_counts = false;
  /// For continuous observations: the weight of one, or 0 if the weights count nothing.
  double unit = 1;
  double entropy = math::not_a_number;  ///< The estimate for continuous observations, once made.
  diagnosis fault = {};
  /// Paired data has distinct pairs instead. They rise by value and then by partner, except that
  /// censored data's exact values may come apart from its intervals.
  double* partners = nullptr;
  fine_histogram histogram = {};  ///< Empty unless the entropy came from it.
  /// The moments of a sample that was not sorted, whose histogram stands in for its values.
  spread_sums unsorted = {math::not_a_number};

  KULLBACK_HD bool is_unsorted() const { return !std::isnan(unsorted.centre); }
  KULLBACK_HD bool untied() const { return whole_counts && total == double(size); }
};

/// What the host learns of a group of data sets: the greatest of each figure over them.
struct census {
  std::int64_t values = 0, points = 0, intervals = 0;
  // Flags.
  std::int64_t unsorted = 0, beyond_likelihood = 0, doubtful = 0, inaccurate = 0;

  /// Calls visit(own figure, the other's) for each.
  template <class Visit>
  KULLBACK_HD void pair_with(const census& other, Visit visit) {
    visit(values, other.values);
    visit(points, other.points);
    visit(intervals, other.intervals);
    visit(unsorted, other.unsorted);
    visit(beyond_likelihood, other.beyond_likelihood);
    visit(doubtful, other.doubtful);
    visit(inaccurate, other.inaccurate);
  }
  KULLBACK_HD void merge(const census& other) {
    pair_with(other, [](std::int64_t& own, std::int64_t next) { own = math::max(own, next); });
  }
};

}  // namespace kullback
