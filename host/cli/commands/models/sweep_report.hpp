#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "host/cli/commands/models/model_job.hpp"
#include "host/io/write/csv_writer.hpp"

/// Sweeps as a table and in files.
namespace kullback::cli {

inline constexpr int grid_digits = 12;

/// A grid, and what each data set gave on it.
struct swept_grid {
  grid axes;
  bool paired;
  std::int64_t candidates = count_candidates(axes, paired);
  std::vector<sweep_result> results = {};
  std::span<double> divergences = {};  ///< Of every set and candidate, if they were kept.
  std::vector<double> limits = {};     ///< Each set's `region_limit`, if a region was asked for.

  bool has_result(std::int64_t set) const { return results[set].error.empty(); }
  std::span<double> divergences_of(std::int64_t set) const {
    return divergences.empty() ? divergences : divergences.subspan(set * candidates, candidates);
  }
  bool in_region(std::int64_t set, double divergence) const { return divergence <= limits[set]; }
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

inline bool summarises(const session& session) {
  return session.args().top > 0 || !session.args().profiles.empty();
}
/// Whether a destination takes every divergence, or only the best and the summaries.
inline bool lists_all(const session& session, const destination& to) {
  return to.form == format::npy ||
         (summarises(session) ? to.form == format::json && session.args().all
                              : to.is_file || session.args().all);
}

/// The names of the group, the parameters and the divergence.
std::vector<std::string> sweep_header(const session& session, const model_job& job,
                                      const grid& axes);

std::vector<std::string> candidate_cells(const model_job& job, std::int64_t set,
                                         std::span<const double> values, double divergence);
void write_candidate_header(const session& session, const model_job& job, const grid& axes,
                            io::csv_writer& csv);
void write_candidate(const model_job& job, const swept_grid& swept, std::int64_t set,
                     std::span<const double> values, double divergence, io::csv_writer& csv);

/// What --top, --profile and --region ask for. CSV holds the top, or one profile.
void print_summaries(session& session, const model_job& job, const swept_grid& swept);
void write_summary(const session& session, const model_job& job, const swept_grid& swept,
                   io::csv_writer& csv);
void write_summaries(const session& session, const swept_grid& swept, std::int64_t set,
                     json_writer& json);

void print_sweeps(session& session, model_job& job, const swept_grid& swept);
void write_sweeps(session& session, const model_job& job, const swept_grid& swept,
                  const destination& to);

}  // namespace kullback::cli
