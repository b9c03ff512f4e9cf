#pragma once

#include "kernels/measures/defaults.hpp"
#include "kernels/measures/normalising.hpp"

// A long row is cut into chunks. Under a chain rule each chunk is normalised on its own, so one
// pass serves. Other measures need a first pass for the row's totals.

namespace kullback::measure {

struct chunk_summary {
  row_total p;
  row_total q;
  double sum;  ///< Of the chunk's terms.
};

/// A chunk's part of the sum of a row with totals p and q.
template <class Measure>
KULLBACK_HD double part_of_row(Measure measure, const chunk_summary& chunk, row_total p,
                               row_total q, bool logits) {
  if constexpr (has_chain_rule<Measure>) {
    const double p_mass = chunk.p.sum_at(p.shift, logits) / p.sum;
    const double q_mass = chunk.q.sum_at(q.shift, logits) / q.sum;
    // Only a chunk with mass on the side that counts can have an infinite sum.
    if (chunk.sum == math::infinity) return chunk.sum;
    constexpr bool keeps_logs = log_sides_of<Measure>().any();
    return stored_term(measure, p.stored_share<double>(chunk.p, p_mass, logits, keeps_logs),
                       q.stored_share<double>(chunk.q, q_mass, logits, keeps_logs)) +
           measure.chunk_weight(p_mass, q_mass) * chunk.sum;
  } else {
    return chunk.sum;
  }
}

}  // namespace kullback::measure
