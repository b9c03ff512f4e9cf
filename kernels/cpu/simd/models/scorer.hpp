#pragma once

#include "kernels/cpu/simd/models/blocks.hpp"
#include "kernels/measures/cell_rule.hpp"
#include "kernels/models/cells.hpp"
#include "kullback/context.hpp"

namespace kullback {
struct cell_run;
}

namespace kullback::cpu::KULLBACK_ISA {

/// Scores blocks of candidates against a data set, a candidate to a lane.
class scorer {
 public:
  using candidates = family::arguments<scores>;

  /// `jobs` is how many pieces the caller could share among threads. If that is too few, the scorer
  /// shares out the cells, which gives the same bits.
  scorer(const scoring& scoring, const cell_table& data, const context_options& options,
         std::int64_t jobs);

  /// Writes each candidate's sum, in whole vectors.
  void sum(const cell_set& set, const candidate_block& block, double* sums) const;
  /// Writes each candidate's divergence, and returns the least.
  double finish(const cell_set& set, const candidate_block& block, const double* sums,
                measure::cell_units units, double* results) const {
    return finish_(scoring_, set, block, sums, units, results);
  }
  /// The options under which the caller runs its jobs.
  const context_options& outer() const { return outer_; }

 private:
  scores sum_vector(const cell_set& set, const candidates& theta) const;

  scoring scoring_;
  cell_table data_;
  context_options outer_, inner_;
  bool sums_each_outcome_ = false;  // Then even one cell may take long.
  scores (*sum_)(int, const cell_set&, const cell_run&, const candidates&) = nullptr;
  double (*finish_)(const scoring&, const cell_set&, const candidate_block&, const double*,
                    measure::cell_units, double*) = nullptr;
};

}  // namespace kullback::cpu::KULLBACK_ISA
