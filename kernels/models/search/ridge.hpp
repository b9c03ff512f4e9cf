#pragma once

#include <new>

#include "kernels/models/jobs.hpp"
#include "kernels/models/search/descent.hpp"

// Whether a sweep's optimum lies beyond its grid. Along a ridge the best candidate is the one that
// lies nearest the crest, which may be far from where the ridge leaves, so a descent follows it.

namespace kullback {

KULLBACK_HD bool on_edge(const swept_job& job, const family::values& theta) {
  for (int i = 0; i < job.rules.family.count; ++i) {
    const auto [lower, upper] = job.extents[i];
    if (lower < upper && (theta[i] <= lower || theta[i] >= upper)) return true;
  }
  return false;
}

template <int most>
KULLBACK_HD basic_coordinates<most> coordinates_about(const swept_job& job,
                                                      const family::values& theta) {
  const family_traits& family = job.rules.family;
  basic_coordinates<most> space{.alternative = job.alternative};
  for (int i = 0; i < family.count; ++i) {
    const family::domain& domain = family.at(i, job.alternative).domain;
    const bool unbounded = !domain.has_lower() && !domain.has_upper();
    const double spread = unbounded ? job.extents[i].upper - job.extents[i].lower : 1;
    space.links[i] =
        job.free.has(i) ? link::within(domain, theta[i], spread) : link::fixed_at(theta[i]);
    space.free += job.free.has(i) ? 1 : 0;
  }
  return space;
}

KULLBACK_SHARED census run_stage(const leave_best& job, std::int64_t index, std::int64_t) {
  const best_candidate best = job.best[index];
  job.descents[index].state = descent::phase::unused;
  if (job.facts[index].fault || !(best.divergence < math::infinity)) return {};
  const family::values theta = job.grid(best.index, job.rules.family.count, job.alternative);
  if (on_edge(job, theta)) return {};
  new (job.descents + index) descent(index, coordinates_about<family::few_parameters>(job, theta));
  return {};
}

KULLBACK_HD bool left_the_grid(const swept_job& job, std::int64_t index) {
  if (job.descents == nullptr || !job.descents[index].used()) return false;
  const descent& found = job.descents[index];
  return on_edge(job, found.space(found.position));
}

}  // namespace kullback
