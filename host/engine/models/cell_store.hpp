#pragma once

#include <string>
#include <vector>

#include "host/engine/models/data_source.hpp"
#include "host/engine/models/family_table.hpp"
#include "kernels/interface/models.hpp"
#include "kernels/measures/cell_rule.hpp"
#include "kullback/sweep.hpp"

namespace kullback {

/// A family, a measure and the options that turn data into cells, all checked.
struct model_setup {
  model_setup(std::string_view family_name, const model_options& chosen);

  const family_entry& family;
  const model_options& options;
  int measure;
  measure::cell_rule rule = {};
  double units_per_nat;
  range covered;
  /// Whether an outcome that the family cannot give is an error, rather than a cell of no mass.
  bool within_support;
  /// Whether the work needs only the moments of continuous observations.
  bool moments_suffice;

  kullback::scoring scoring(bool alternative) const {
    return {family.index, measure, family.count(), alternative};
  }
};

/// What the engine keeps about a data set beside its cells.
struct set_facts {
  std::int64_t source = 0;  ///< Its place in the batch.
  double sample_size = math::not_a_number;
  std::int64_t occupied = 0;  ///< Distinct outcomes or bins that hold data.
  std::string_view note = {};
};

/// Owns the cells of some data sets.
struct cell_store {
  std::vector<cell_set> sets;
  std::vector<set_facts> facts;
  large_vector<point> points;
  std::vector<interval> intervals;

  cell_table table() const { return {sets, points, intervals}; }
  std::span<point> points_of(const cell_set& set) {
    return std::span(points).subspan(set.first_point, set.points);
  }
  std::span<const point> points_of(const cell_set& set) const {
    return std::span(points).subspan(set.first_point, set.points);
  }
  std::span<interval> intervals_of(const cell_set& set) {
    return std::span(intervals).subspan(set.first_interval, set.intervals);
  }
  std::span<const interval> intervals_of(const cell_set& set) const {
    return std::span(intervals).subspan(set.first_interval, set.intervals);
  }
};

/// Roughly what one CPU thread takes to score a candidate on so many cells.
inline double seconds_per_candidate(std::int64_t points, std::int64_t intervals) {
  return 2e-9 * static_cast<double>(points + 20 * intervals);
}

/// Turns data sets into cells. One that is refused is left out, and its entry of `errors` says why.
cell_store make_cells(context& engine, source_group batch, const model_setup& setup,
                      std::span<std::string> errors);

/// A batch is prepared this many data sets at a time, which bounds the memory for cells.
inline constexpr std::size_t sets_per_group = 1 << 15;

/// How many data sets of about so many values make a task that is worth a thread.
inline std::int64_t sets_per_task(std::int64_t values_each) {
  return 1 + 4096 / (16 + values_each);
}

/// Points to reserve beyond a sample's own, so that a fit adds its thinned copy without a move.
inline constexpr std::int64_t room_for_thinning = 512;

}  // namespace kullback
