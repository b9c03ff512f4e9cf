#pragma once

#include "kernels/models/formulas.hpp"
#include "kernels/models/jobs.hpp"

namespace kullback {

/// Why a candidate scores +inf against the data set at `index`.
KULLBACK_HD_OUTLINED inline diagnosis why_infinite(const cell_job& job, std::int64_t index,
                                                   const family_traits& traits,
                                                   const family::values& theta) {
  const cell_set& set = job.cells.sets[index];
  const double centre = job.facts[index].centre;
  const family::origin from = set.moments.origin;
  const auto has_mass = [&](double lower, double upper) {
    return formulas::log_mass(traits, theta, from, lower, upper) > -math::infinity;
  };
  if (set.truncated && !has_mass(set.truncation_lower.x, set.truncation_upper.x))
    return {finding::impossible_truncation};

  // The outermost cell is the one that the other candidates are likeliest to miss too.
  const auto inwards = [](std::int64_t turn, std::int64_t count) {
    return turn % 2 == 0 ? count - 1 - turn / 2 : turn / 2;
  };
  for (std::int64_t turn = 0; turn < set.intervals; ++turn) {
    const interval& cell = job.cells.intervals_of(set)[inwards(turn, set.intervals)];
    if (!has_mass(cell.lower.x, cell.upper.x))
      return {finding::impossible_cell, 0, cell.lower.x + centre, cell.upper.x + centre};
  }
  for (std::int64_t turn = 0; turn < set.points; ++turn) {
    const double x = job.cells.points_of(set)[inwards(turn, set.points)].at.x;
    double log_pdf = 0;
    formulas::log_pdfs(traits, theta, from, x, &log_pdf, 1);
    if (!(log_pdf > -math::infinity)) return {finding::impossible_outcome, 0, x + centre};
  }
  return {finding::divergence_overflows};
}

}  // namespace kullback
