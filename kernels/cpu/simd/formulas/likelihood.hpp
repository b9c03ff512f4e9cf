#pragma once

#include <unordered_map>

#include "kernels/cpu/simd/formulas/machine.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Sums a likelihood's terms over points. The log-density is a sum of functions of x, each times a
/// coefficient, and a function's sum is taken again only when one of its own parameters changes. If
/// they have none, their sums are sufficient statistics, and the points are visited once.
class likelihood_sums {
 public:
  explicit likelihood_sums(const prepared_block& block)
      : block_(block),
        terms_(block.program.log_terms),
        functions_(block, terms_.functions, chunk) {}

  /// Adds each candidate's sum. One that is NaN or -inf may be an artefact of the order.
  void add(std::span<const point> points, const double* log_totals, double* sums);

 private:
  struct statistics {
    double weight = 0, weighted_log = 0;
    std::vector<double> means;
  };

  /// Readies a chunk of points, and returns its statistics without the means.
  statistics load(std::span<const point> points);
  void update(int candidate, int count, std::vector<double>& means);
  double combine(int candidate, const std::vector<double>& means) const;

  const prepared_block& block_;
  const formula::linear_form& terms_;
  routine_runner functions_;
  std::unordered_map<const point*, statistics> sufficient_;
  alignas(64) double weights_[chunk];
};

}  // namespace kullback::cpu::KULLBACK_ISA
