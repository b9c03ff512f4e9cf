#pragma once

#include "kernels/measures/normalising.hpp"

// A long row is cut into chunks. Under a chain rule each chunk is normalised on its own, so one
// pass serves. Other measures need a first pass for the row's totals.

namespace kullback::measure {

struct chunk_summary {
  row_total p;
  row_total q;
  double sum;  ///< Of the chunk's terms.
};

/// Adds a term that is not negative but may be infinite.
KULLBACK_HD void add_term(compensated_sum<double>& sum, double term) {
  sum.add(term);
  if (sum.value == math::infinity) sum.excess = 0;
}

/// A chunk's part of the sum of a row with totals p and q.
template <class Measure>
KULLBACK_HD double part_of_row(const chunk_summary& chunk, row_total p, row_total q, bool logits) {
  if constexpr (has_chain_rule<Measure>) {
    const double p_mass = chunk.p.sum_at(p.shift, logits) / p.sum;
    const double q_mass = chunk.q.sum_at(q.shift, logits) / q.sum;
    const double p_guarded = chunk.p.sum > 0 ? math::max(p_mass, under_floor<double>) : 0;
    const double q_guarded = chunk.q.sum > 0 ? math::max(q_mass, under_floor<double>) : 0;
    // Only a chunk with mass on the side that counts can have an infinite sum.
    if (chunk.sum == math::infinity) return chunk.sum;
    double part = Measure::term(p_guarded, q_guarded);
    if (Measure::takes_log_of_q && loses_to_floor(p_guarded, q_guarded)) {
      part += p_mass * floor_loss<double>(q, chunk.q, logits);
    }
    if (Measure::takes_log_of_p && loses_to_floor(q_guarded, p_guarded)) {
      part += q_mass * floor_loss<double>(p, chunk.p, logits);
    }
    return part + Measure::chunk_weight(p_mass, q_mass) * chunk.sum;
  } else {
    return chunk.sum;
  }
}

}  // namespace kullback::measure
