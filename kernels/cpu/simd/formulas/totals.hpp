#pragma once

#include "kernels/cpu/simd/formulas/machine.hpp"
#include "kernels/formula/plan.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Each of a block's candidates' total over what it covers, and the mass of any other cell.
class block_totals {
 public:
  static constexpr int capacity = prepared_block::capacity;

  block_totals(const prepared_block& block, range covered);

  /// The block has new candidates. The plan only says where to look first.
  void start(const formula::set_plan& plan, int budget);
  void find(const formula::set_plan& plan);
  /// The same from another that has the same candidates.
  void copy(const block_totals& other);

  const formula::landmarks& landmarks_of(int candidate);
  /// NaN if the candidate is at fault.
  double log_mass(int candidate, range cell);

  alignas(64) double logs[capacity];
  /// 1 over the total, by the closed form if there is one; NaN if it is out of range.
  alignas(64) double inverses[capacity];

 private:
  void by_edges();
  void sum_window(const formula::window& span, bool* settled);
  void sum_trapezoids(const formula::set_plan& plan, bool* settled);
  bool probes_pass(int candidate, int first, int count);

  const prepared_block& block_;
  range covered_;
  integrand function_{block_};
  routine_runner density_{block_, block_.program.density, chunk};
  std::optional<routine_runner> edges_;
  formula::bulk expected_;
  int budget_ = 0;
  const formula::set_plan* nodes_of_ = nullptr;  // Whose trapezoids `density_` holds.
  alignas(64) double log_weights_[formula::trapezoid_rule::size];
  std::unique_ptr<formula::landmarks[]> landmarks_{new formula::landmarks[capacity]};
};

}  // namespace kullback::cpu::KULLBACK_ISA
