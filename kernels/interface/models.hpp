#pragma once

#include <vector>

#include "kernels/interface/stages.hpp"
#include "kernels/models/shared_sums.hpp"

namespace kullback {

class running_summary;

/// Every candidate against every data set. All memory is the back end's, unless it says otherwise.
struct sweep_job {
  kullback::scoring scoring;
  cell_table data;
  grid_view grid;
  measure::cell_units units = {};

  /// Stop at the sums over cells, and write those in place of the divergences.
  bool sums_only = false;
  shared_sums shared = {};

  /// Optional: a row of candidates for each data set, which is NaN for one that has no cells.
  double* divergences = nullptr;
  bool divergences_on_host = false;
  best_candidate* best = nullptr;        ///< For each data set, unless `sums_only`.
  running_summary* summaries = nullptr;  ///< Optional, in host memory: one for each data set.
  /// Whether only the best are wanted, and `screen.hpp` can bound most of the cells' terms.
  bool may_screen = false;
};

/// Descents to run to their ends. Some slots may hold none.
struct descent_job {
  kullback::scoring scoring;
  cell_table data;
  descent* descents;
  std::int64_t count;
  std::int64_t most_running;  ///< How many of the slots may hold one.
  int most_free;              ///< No descent has more free parameters.
  /// The most points that one of them sums over.
  std::int64_t points;
};

/// A family that a user defined, and the data to hold it against. The cells are in host memory.
struct formula_job {
  const formula::program& program;
  int measure;
  cell_table data;
  range covered;  ///< The family's support within the truncation, as a cell.
};

/// Candidates in host memory, each with a data set of its own.
struct trial_list {
  std::vector<family::values> candidates;
  std::vector<std::int32_t> sets;
  int most_panels;  ///< Of one candidate's normalising, or of one cell's mass.
};

/// What a search on the host minimises. A formula that cannot be normalised, or that is negative or
/// not a number somewhere, scores -inf.
class trial_scorer {
 public:
  virtual ~trial_scorer() = default;

  virtual void score(const trial_list& trials, double* scores) = 0;
};

/// Scores a formula's candidates. A trial's score includes a bound on its rounding, so that a
/// search cannot gain from that.
class formula_scorer : public trial_scorer {
 public:
  /// The job's `best` are in host memory, and its `scoring` and `data` are not read.
  virtual void sweep(const sweep_job& job) = 0;
};

/// Scores candidates: the work of a sweep or a fit that is compiled for each family.
class model_kernels {
 public:
  virtual ~model_kernels() = default;

  virtual stage_runner& stages() = 0;
  virtual void sweep(const sweep_job& job) = 0;
  virtual void descend(const descent_job& job) = 0;
  /// The result serves until the next is prepared, or the stages' `end_call`.
  virtual std::unique_ptr<formula_scorer> prepare(const formula_job& job) = 0;
  /// Whether it uses a family's `likelihood`, and so can stop at, and start from, shared sums.
  virtual bool shares_sums() const { return true; }
};

}  // namespace kullback
