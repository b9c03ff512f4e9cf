#pragma once

#include "host/engine/sweep/bound_grid.hpp"
#include "kernels/interface/summary.hpp"
#include "kullback/sweep.hpp"

namespace kullback {

/// The top candidates and the profiles that a sweep's options ask for, of each data set.
class sweep_summaries {
 public:
  /// Throws `invalid_input` for what cannot be given.
  sweep_summaries(const family_definition& family, const bound_grid& grid,
                  const sweep_options& options, std::int64_t sets);

  bool wanted() const { return options_.top > 0 || !options_.profiles.empty(); }
  /// Starts afresh, as each attempt at a sweep must. Null if nothing is wanted.
  running_summary* start();
  /// Empty if nothing is wanted.
  std::vector<sweep_summary> finish();

 private:
  const bound_grid& grid_;
  const sweep_options& options_;
  std::int64_t sets_;
  std::vector<int> profiled_;  ///< The parameter of each of the options' profiles.
  std::vector<sweep_summary> kept_;
  std::vector<running_summary> running_;
};

}  // namespace kullback
