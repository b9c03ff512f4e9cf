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

/// A chunk's share of each side of its row.
struct chunk_shares {
  double p, q;
  double stored_p, stored_q;

  KULLBACK_HD chunk_shares(const chunk_summary& chunk, row_total p_total, row_total q_total,
                           const comparison_rules& rules, bool keeps_logs)
      : p(chunk.p.sum_at(p_total.shift, rules.p_format) / p_total.sum),
        q(chunk.q.sum_at(q_total.shift, rules.q_format) / q_total.sum),
        stored_p(p_total.stored_share<double>(chunk.p, p, rules.p_format, keeps_logs)),
        stored_q(q_total.stored_share<double>(chunk.q, q, rules.q_format, keeps_logs)) {}
};

/// A chunk's part of its row's sum under a chain rule, given the chunk's own.
template <class Measure>
KULLBACK_HD double part_of_row(Measure measure, const chunk_shares& shares, double sum) {
  // Only a chunk with mass on the side that counts can have an infinite sum.
  if (sum == math::infinity) return sum;
  return stored_term(measure, shares.stored_p, shares.stored_q) +
         measure.chunk_weight(shares.p, shares.q) * sum;
}

}  // namespace kullback::measure
