#include "host/engine/histograms/rowwise_checks.hpp"
#include "kernels/cpu/bin_terms.hpp"

namespace kullback {

void contributions_by_row(matrix_view<const double> p, matrix_view<const double> q,
                          matrix_view<double> out, const divergence_options& options) {
  const paired_rows rows = pair_up(p, q, options);
  check_output("out", out, p.columns, rows);
  check_on_host("contributions", {p.device, q.device, out.device});
  if (out.rows > 0) cpu::write_terms({rows, p, q, out});
}

void contributions(vector_view<const double> p, vector_view<const double> q,
                   vector_view<double> out, const divergence_options& options) {
  const auto as_row = []<class T>(vector_view<T> values) {
    return matrix_view<T>{values.data, 1, values.size, 0, values.stride, values.device};
  };
  contributions_by_row(as_row(p), as_row(q), as_row(out), options);
}

}  // namespace kullback
