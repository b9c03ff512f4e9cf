#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "host/cli/commands/models/model_job.hpp"

/// Sweeps as a table and in files.
namespace kullback::cli {

/// A grid, and what each data set gave on it.
struct swept_grid {
  grid axes;
  bool paired;
  std::int64_t candidates = count_candidates(axes, paired);
  std::vector<sweep_result> results = {};
  std::span<double> divergences = {};  ///< Of every set and candidate, if they were kept.

  bool has_result(std::int64_t set) const { return results[set].error.empty(); }
  std::span<double> divergences_of(std::int64_t set) const {
    return divergences.empty() ? divergences : divergences.subspan(set * candidates, candidates);
  }
  /// NaN for a set without a result.
  double best(std::int64_t set, const axis& axis) const {
    return has_result(set) ? results[set].best.parameters[axis.name()] : NAN;
  }
  double least(std::int64_t set) const { return has_result(set) ? results[set].divergence : NAN; }

  /// Calls `use(set, parameters, divergence)` for every divergence that was kept.
  template <class Use>
  void each_candidate(const Use& use) const {
    std::vector<double> values(axes.size());
    for (std::int64_t flat = 0; flat < std::ssize(divergences); ++flat) {
      std::int64_t rest = flat % candidates;
      for (std::size_t index = axes.size(); index-- > 0;) {
        values[index] = axes[index][rest % axes[index].size()];
        if (!paired) rest /= axes[index].size();
      }
      use(flat / candidates, values, divergences[flat]);
    }
  }
};

/// Whether a destination takes every divergence, or only the best.
inline bool lists_all(const session& session, const destination& to) {
  return to.is_file || session.args().all;
}

/// The names of the group, the parameters and the divergence.
std::vector<std::string> sweep_header(const session& session, const model_job& job,
                                      const grid& axes);

void print_sweeps(session& session, model_job& job, const swept_grid& swept);
void write_sweeps(session& session, const model_job& job, const swept_grid& swept,
                  const destination& to);

}  // namespace kullback::cli
