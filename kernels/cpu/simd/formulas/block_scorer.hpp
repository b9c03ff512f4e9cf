#pragma once

#include "kernels/cpu/simd/formulas/likelihood.hpp"
#include "kernels/cpu/simd/formulas/totals.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Scores a block of a formula's candidates. It takes a chunk of outcomes at a time through all the
/// candidates, so that what depends on the outcomes, or on them and a slow axis, is shared.
class block_scorer {
 public:
  static constexpr int capacity = prepared_block::capacity;

  explicit block_scorer(const formula_job& job);

  /// Into how many runs a data set's cells are cut. They are summed apart and then in order, which
  /// bounds rounding and lets threads share them.
  std::int64_t runs_of(const formula::set_plan& plan) const;

  /// Takes the candidates, and finds their totals. Unless they are to meet `other_sets` than this
  /// one, that may wait for the masses of its cells.
  void load(std::span<const family::values> candidates, const formula::set_plan& plan, int budget,
            bool other_sets);
  /// The same, with the totals that another has found.
  void load_like(const block_scorer& other, std::span<const family::values> candidates,
                 const formula::set_plan& plan, int budget);
  /// Writes each candidate's sum over one run of the cells.
  void sum(const formula::set_plan& plan, std::int64_t run, double* sums);
  void finish(const formula::set_plan& plan, bool add_rounding, double* sums);

 private:
  template <class Measure>
  void sum_points(std::span<const point> cells, double* sums);
  template <class Measure>
  void sum_by_edges(std::span<const interval> cells, double* sums);
  template <class Measure, int nodes>
  void sum_by_rule(std::span<const interval> cells, double* sums);
  template <class Measure, bool open_above>
  void sum_nested(std::span<const interval> cells, double* sums);
  template <class Measure>
  void sum_one_by_one(std::span<const interval> cells, double* sums);
  /// `share_of(at)` gives a vector of cells' shares.
  template <class Measure, class ShareOf>
  double sum_shares(int candidate, int count, ShareOf share_of);
  template <class Measure>
  double term_by_integral(int candidate, int cell);
  void load_cells(std::span<const interval> cells);
  template <int nodes>
  void load_nodes(int count);
  void sort_by_open_end(std::span<const interval> cells);
  bool list_gaps(const formula::set_plan& plan);

  const formula_job& job_;
  bool is_likelihood_ = false;
  prepared_block block_;
  block_totals totals_{block_, job_.covered};
  likelihood_sums likelihood_{block_};
  routine_runner log_density_{block_, job_.program.log_density, chunk};
  /// The program's `edges` if it has them, and otherwise its `plain_density`.
  routine_runner for_cells_{block_,
                            job_.program.edges ? *job_.program.edges : job_.program.plain_density,
                            chunk + scores::lanes};

  /// A likelihood needs a total only at the end, when it is the masses of the cells and these gaps.
  bool totals_wait_ = false;
  std::vector<range> gaps_;
  double masses_[capacity];
  std::vector<interval> open_above_, open_below_, closed_;  ///< Of censored data.
  alignas(64) double weights_[chunk], log_weights_[chunk], lowers_[chunk], uppers_[chunk];
};

}  // namespace kullback::cpu::KULLBACK_ISA
