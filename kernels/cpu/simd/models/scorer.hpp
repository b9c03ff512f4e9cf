#pragma once

#include "kernels/math/simd.hpp"
#include "kernels/models/cells.hpp"
#include "kullback/context.hpp"

namespace kullback {
struct cell_run;
}

namespace kullback::cpu::KULLBACK_ISA {

/// Scores one vector of candidates against a data set.
class scorer {
 public:
  using scores = math::pack<double>;
  using candidates = family::arguments<scores>;

  /// `jobs` is how many pieces the caller could share among threads. If that is too few, the scorer
  /// shares out the cells, which gives the same bits.
  scorer(const scoring& scoring, const cell_table& data, const context_options& options,
         std::int64_t jobs);

  scores sum(const cell_set& set, const candidates& theta) const;
  scores finish(const cell_set& set, const candidates& theta, scores sum) const {
    return finish_(measure_, set, theta, sum);
  }
  /// The options under which the caller runs its jobs.
  const context_options& outer() const { return outer_; }

 private:
  int measure_;
  cell_table data_;
  context_options outer_, inner_;
  scores (*sum_)(int, const cell_set&, const cell_run&, const candidates&) = nullptr;
  scores (*finish_)(int, const cell_set&, const candidates&, scores) = nullptr;
};

}  // namespace kullback::cpu::KULLBACK_ISA
