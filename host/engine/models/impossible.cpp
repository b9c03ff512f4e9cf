#include "host/engine/models/impossible.hpp"

#include <fmt/format.h>

namespace kullback {

std::string why_infinite(const cell_store& store, const cell_set& set, const family_entry& family,
                         const family::values& theta) {
  std::string candidate;
  for (const auto& [name, value] : family.named(theta))
    candidate += fmt::format("{}{} = {}", candidate.empty() ? "" : ", ", name, value);
  candidate = fmt::format("{}({})", family.name, candidate);

  const family::origin from = set.moments.origin;
  const auto has_mass = [&](double lower, double upper) {
    return family.log_mass(theta, from, lower, upper) > -math::infinity;
  };
  if (set.truncated && !has_mass(set.truncation_lower.x, set.truncation_upper.x))
    return candidate + " has no mass within the truncation";

  // The outermost cell is the one that the other candidates are likeliest to miss too.
  const auto inwards = [](std::int64_t turn, std::int64_t count) {
    return turn % 2 == 0 ? count - 1 - turn / 2 : turn / 2;
  };
  for (std::int64_t turn = 0; turn < set.intervals; ++turn) {
    const interval& cell = store.intervals_of(set)[inwards(turn, set.intervals)];
    if (!has_mass(cell.lower.x, cell.upper.x))
      return fmt::format("the cell from {} to {} is impossible under {}", cell.lower.x,
                         cell.upper.x, candidate);
  }
  for (std::int64_t turn = 0; turn < set.points; ++turn) {
    const double x = store.points_of(set)[inwards(turn, set.points)].at.x;
    double log_pdf = 0;
    family.log_pdf(theta, from, x, {&log_pdf, 1});
    if (!(log_pdf > -math::infinity))
      return fmt::format("outcome {} is impossible under {}", x, candidate);
  }
  return "the divergence overflows under " + candidate;
}

}  // namespace kullback
