#pragma once

#include <algorithm>
#include <span>

#include "kernels/formula/numerics/scoring.hpp"
#include "kernels/formula/program.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/models/cells.hpp"

namespace kullback::formula {

/// Calls visit(Measure) for a measure that serves models.
template <class Visit>
void with_measure(int index, Visit visit) {
  measure::list::visit(index, [&]<class Measure>(Measure chosen) {
    if constexpr (measure::fits_models<Measure>) visit(chosen);
  });
}

inline normalising normalising_for(const program& compiled, range covered) {
  const statement& stated = compiled.stated;
  if (stated.normalised && covered.lower == stated.support.ends.lower &&
      covered.upper == stated.support.end())
    return normalising::not_needed;
  if (compiled.edges && !stated.cdf) return normalising::by_edges;
  if (!stated.support.discrete)
    return compiled.hides_nothing ? normalising::by_trapezoids : normalising::by_integral;
  return std::ssize(compiled.features) == compiled.summits ? normalising::by_window
                                                           : normalising::by_integral;
}

/// The one that a CPU takes most often.
inline const routine& hot_routine(const program& compiled, int measure, bool mostly_points) {
  bool is_likelihood = false;
  with_measure(measure,
               [&]<class Measure>(Measure) { is_likelihood = measure::is_likelihood<Measure>; });
  if (mostly_points) return is_likelihood ? compiled.log_terms.functions : compiled.log_density;
  return compiled.edges ? *compiled.edges : compiled.plain_density;
}

/// From the cells, which are in host memory.
set_plan plan_for(const cell_table& data, std::int64_t set, range covered, int measure,
                  bool discrete);

}  // namespace kullback::formula
