#include "host/engine/histograms/histogram_checks.hpp"
#include "kernels/reference/formulas.hpp"
#include "kullback/divergence.hpp"

namespace kullback {

void contributions(vector_view<const double> p, vector_view<const double> q,
                   vector_view<double> out, const divergence_options& options) {
  const comparison_rules rules = rules_of(options);
  const auto as_row = []<class T>(vector_view<T> values) {
    return matrix_view<T>{values.data, 1, values.size, 0, values.stride, values.device};
  };
  check_histograms("p", as_row(p));
  check_histograms("q", as_row(q));
  if (p.size != q.size) fail("shapes differ: p has {} bins, but q has {}", p.size, q.size);
  if (out.size != p.size) fail("out has {} elements, but needs {}", out.size, p.size);
  check_result_shape("out", as_row(out), 1, p.size);
  check_apart({"out", as_row(out)}, {"p", as_row(p)});
  check_apart({"out", as_row(out)}, {"q", as_row(q)});
  check_on_host("contributions", {p.device, q.device, out.device});
  const auto data = reference::histograms_of("p", as_row(p), rules.p_format);
  const auto model = reference::histograms_of("q", as_row(q), rules.q_format);
  reference::formula_of(rules.measure).contributions(data[0], model[0], rules.units_per_nat, out);
}

}  // namespace kullback
