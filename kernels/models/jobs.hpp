#pragma once

#include "kernels/measures/cell_rule.hpp"
#include "kernels/models/batch.hpp"
#include "kernels/models/candidates.hpp"
#include "kernels/models/cells.hpp"
#include "kernels/models/cells/point_rule.hpp"
#include "kernels/models/family_traits.hpp"
#include "kernels/models/team.hpp"
#include "kullback/view.hpp"
#include "support/rounding.hpp"

// The stages of sweeps and fits. Each is a job for a group of data sets in a back end's memory, and
// has a `run_stage(job, set, part)` that works on one data set, or one part of it, with no
// allocation. A CPU calls that in a loop, and a GPU from a thread, or a `team`, each.

namespace kullback {

template <int most>
class basic_descent;
using descent = basic_descent<family::few_parameters>;

/// What only a CPU has.
struct host_services {
  /// Throws if the caller asks to stop.
  void (*allow_cancelling)() = nullptr;
  /// Applies the rule to many values at once.
  void (*make_points)(const double* values, const double* counts, std::int64_t size,
                      const point_rule& rule, point* out) = nullptr;
  /// Replaces each value by log(value / origin), or by -inf if it is not positive.
  void (*take_logs)(double* values, std::int64_t size, double origin) = nullptr;
  /// Of log(value / origin), for equal weights.
  spread_sums (*log_sums)(const double* values, std::int64_t size, double origin) = nullptr;

  KULLBACK_HD void checkpoint() const {
#ifndef __CUDA_ARCH__
    if (allow_cancelling != nullptr) allow_cancelling();
#endif
  }
  /// For a loop over items that take nanoseconds each.
  KULLBACK_HD void checkpoint(std::int64_t item) const {
    if (item % (1 << 18) == (1 << 18) - 1) checkpoint();
  }
};

/// How data becomes cells.
struct cell_rules {
  family_traits family;
  measure::cell_rule rule = {};
  range covered{};  ///< The family's support within the truncation, as a cell.
  bool truncated = false;
  range truncation{-math::infinity, math::infinity};
  std::int64_t bins = 0;  ///< For continuous observations; 0 follows the sample's size.
  /// Whether an outcome that the family cannot give is an error, rather than a cell of no mass.
  bool within_support = false;
  /// Whether the work needs only the moments of continuous observations.
  bool moments_suffice = false;
  /// Whether to move the data to about 0. A location near a large offset has too few digits left
  /// to be searched.
  bool centred = false;
  /// Whether the cross-entropy was asked for by name, which only paired data reports.
  bool needs_pairs = false;

  KULLBACK_HD bool likelihood() const { return rule == measure::cell_rule::likelihood; }
  KULLBACK_HD bool makes_points_of(data_kind kind) const {
    return kind == data_kind::exposed || (is_sample(kind) && (family.discrete() || likelihood()));
  }
  /// Whether each value of such data is a point of a density.
  KULLBACK_HD bool takes_density_at(data_kind kind) const {
    return is_sample(kind) && !family.discrete() && likelihood();
  }
  /// Whether a fit may search a large data set of this kind on a thinned copy.
  KULLBACK_HD bool can_thin(data_kind kind) const {
    return takes_density_at(kind) || (kind == data_kind::censored && !family.discrete());
  }
  /// Whether raw observations could do without being sorted.
  bool blind_to_order() const {
    return moments_suffice && bins == 0 && takes_density_at(data_kind::observations);
  }
};

inline constexpr std::int64_t most_bins = 10'000'000;

/// What is kept about a data set beside its cells.
struct set_facts {
  diagnosis fault = {};
  std::int64_t occupied = 0;  ///< Distinct outcomes or bins that hold data.
  double total = 1;           ///< Of the cells' counts.
  double centre = 0;          ///< How far the data was moved.
  double exposure = 1;        ///< The mean one, at which the moments are taken.
};

/// Cells are weighed in runs of this many, each with sums of its own.
inline constexpr std::int64_t run_size = 256;
constexpr std::int64_t runs_in(std::int64_t size) { return ceil_div(size, run_size); }

struct run_sums {
  double weight = 0, entropy = 0;
  spread_sums outcomes = {}, logarithms = {};
};

struct cell_job {
  cell_rules rules;
  batch_view data;
  tally* tallies = nullptr;
  cell_table cells = {};
  set_facts* facts = nullptr;
  run_sums* runs = nullptr;
  std::int64_t point_room = 0, interval_room = 0, run_room = 0;  ///< For each data set.
  host_services host = {};
  kullback::team team = {};

  KULLBACK_HD run_sums* runs_of(std::int64_t set) const { return runs + set * run_room; }
};

/// A fit's options, checked against its family.
struct fit_rules {
  family_traits family;
  family::parameter_set fixed = {};
  family::values fixed_at{};
  /// Those of the fixed parameters that could have been estimated.
  family::parameter_set constrained = {};
  int estimated = 0;
  /// The search prefers the alternative parameter, which varies more independently of the others;
  /// the result names it only if it was fixed.
  bool search_alternative = false, report_alternative = false;
  double quantile = 0;  ///< Half a confidence interval, in standard errors.
  double units_per_nat = 1;
  bool rooted = false;  ///< As in `measure::cell_units`.
  bool takes_g_test = true;

  KULLBACK_HD double given() const { return fixed_at[family.given()]; }
  KULLBACK_HD bool tries_limit() const { return family.limiting_count > 0 && constrained.empty(); }
  /// Whether the divergence has one minimum, so that one start finds it.
  KULLBACK_HD bool has_one_minimum(bool only_likelihood) const {
    return only_likelihood && constrained.empty() &&
           family.optimum != family::optimum_kind::several;
  }
  /// The most descents that one data set has at a time.
  KULLBACK_HD int slots(bool only_likelihood) const {
    if (has_one_minimum(only_likelihood)) return 1;
    return math::max(stretches + 2 + 4 * estimated, family.kinked >= 0 ? most_kinks : 0);
  }

  static constexpr int stretches = 18, polished = 3;
  static constexpr int kinks_from_start = 16, kinks_nearby = 8;
  static constexpr int most_kinks = kinks_from_start + 2 * kinks_nearby + 1;
};

/// A continuous sample with more values is searched on a thinned copy, which has room for so many.
inline constexpr std::int64_t points_worth_thinning = 800, room_for_thinning = 512;

/// The cell table has twice the group's size in sets: the second half are the thinned copies.
struct fit_job : cell_job {
  fit_rules fit;
  /// Whether `fit` is that of the limit of the cells' family, which is tried on doubtful fits.
  bool at_limit = false, at_other_limit = false;
  int slots = 0;
  int listed = 0;               ///< How many parameters the table has.
  descent* descents = nullptr;  ///< `slots` for each data set.
  descent* earlier = nullptr;   ///< For each, the best of those that have given up their slots.
  bool* doubtful = nullptr;
  point* representatives = nullptr;
  std::int64_t representative_room = 0;
  matrix_view<double> table = {};  ///< A row for each field, and a column for each data set.

  /// Whether data with so many cells is searched on a thinned copy.
  KULLBACK_HD bool thins(std::int64_t size) const {
    const bool summarised = is_sample(data.kind) && !rules.truncated && fit.has_one_minimum(true) &&
                            fit.family.needs_only_moments();
    return rules.can_thin(data.kind) && size > points_worth_thinning && !summarised;
  }
};

/// `histograms` has, for each data set, the counts of its fine bins and room for their cells.
struct histogram_job : cell_job {
  static constexpr std::int64_t room = 3 * fine_histogram::room, parts = 1024;
  double* histograms;
};
struct count_fine_bins : histogram_job {};  ///< In `parts`.
struct pool_fine_bins : histogram_job {};
struct estimate_entropy : cell_job {};  ///< By runs.
/// A stage that a whole `team` may run.
struct team_job : cell_job {};
struct find_unit : team_job {};
struct lay_cells : team_job {};
struct weigh_cells : team_job {};  ///< By runs.
struct summarise_cells : cell_job {};

struct thin_sample : fit_job {
  int parts;
};
struct start_search : fit_job {};
struct polish_minima : fit_job {};
struct seek_likeliest : fit_job {};
struct leave_likeliest : fit_job {};
struct pin_to_kinks : fit_job {
  /// If the kinks are at observations, how many of those lie from each pin to the next.
  std::int64_t stride = 0;
  static constexpr int each_side = 4;
};
struct leave_kinks : fit_job {};
struct conclude_fit : fit_job {};

/// Each data set's sums at the Chebyshev nodes become the coefficients of the series through them.
struct series_job {
  const cell_set* sets;
  std::int64_t nodes;
  const double* cosines;  ///< Of each of 4 * `nodes` equal angles.
  double *sums, *coefficients;
};
struct take_logarithms : series_job {};  ///< By nodes.
struct expand_series : series_job {};    ///< By coefficients.
struct check_series : series_job {};

struct swept_job : cell_job {
  grid_view grid;
  bool alternative;
  range extents[max_parameters];
  const best_candidate* best;
  /// The parameters in which to descend from each best candidate, in case a ridge leaves the grid.
  family::parameter_set free = {};
  descent* descents = nullptr;
  matrix_view<double> table = {};
};
struct leave_best : swept_job {};
struct conclude_sweep : swept_job {};

}  // namespace kullback
