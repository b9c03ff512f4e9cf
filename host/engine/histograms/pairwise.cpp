#include "kullback/pairwise.hpp"

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "host/engine/histograms/pair_tiles.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/reference/pairs.hpp"

namespace kullback {
namespace {

// Between what a term of KL and a term of JS take on one core, for each byte of the type.
constexpr double seconds_per_term_byte = 1.5e-11;
// Of a small call on a GPU. Further ones overlap its arithmetic.
constexpr double launches = 8;

template <class T>
void check_arguments(matrix_view<const T> p, matrix_view<const T> q, matrix_view<const T> out) {
  check_histograms("p", p);
  check_histograms("q", q);
  check_same_bins("p", p.columns, "q", q.columns);
  check_result_shape("out", out, p.rows, q.rows);
}

template <class T>
void compare_all(context& context, matrix_view<const T> p, matrix_view<const T> q,
                 matrix_view<T> out, const pairwise_options& options) {
  const pair_rules rules = rules_of(options);
  check_arguments<T>(p, q, out);
  check_apart({"out", out}, {"p", p});
  check_apart({"out", out}, {"q", q});
  const double entries = static_cast<double>(p.rows) * q.rows;
  const double bins = p.columns;
  const workload work{.cpu_seconds = entries * bins * sizeof(T) * seconds_per_term_byte,
                      .bytes_moved = (entries + (p.rows + q.rows) * bins) * sizeof(T),
                      .resides_on = device_holding({p.device, q.device, out.device}),
                      .launches = launches,
                      .float64 = std::is_same_v<T, double>};
  context.internals().run(work, [&](backend& chosen) {
    pair_tiles<T>(context.options(), chosen, rules).pairwise(p, q, out);
  });
}

template <class T>
verification verify(matrix_view<const T> p, matrix_view<const T> q, matrix_view<const T> results,
                    const pairwise_options& options) {
  const pair_rules rules = rules_of(options);
  check_arguments(p, q, results);
  check_on_host("verify_pairwise", {p.device, q.device, results.device});
  const auto p_rows = reference::histograms_of("p", p, rules);
  const auto q_rows = reference::histograms_of("q", q, rules);
  const reference::formula& measure = reference::formula_of(rules.measure);

  verification report{.total = p.rows * q.rows};
  for (const std::int64_t entry : sample_indices(report.total, affordable_pairs(p.columns))) {
    const std::int64_t i = entry / q.rows, j = entry % q.rows;
    const auto [exact, bound] =
        measure(p_rows[i], q_rows[j], rules.units_per_nat, reference::pairwise_tolerance<T>);
    record(report, entry, results(i, j), exact, bound);
  }
  return report;
}

}  // namespace

void pairwise(context& context, matrix_view<const float> p, matrix_view<const float> q,
              matrix_view<float> out, const pairwise_options& options) {
  compare_all(context, p, q, out, options);
}

void pairwise(context& context, matrix_view<const double> p, matrix_view<const double> q,
              matrix_view<double> out, const pairwise_options& options) {
  compare_all(context, p, q, out, options);
}

verification verify_pairwise(matrix_view<const float> p, matrix_view<const float> q,
                             matrix_view<const float> results, const pairwise_options& options) {
  return verify(p, q, results, options);
}

verification verify_pairwise(matrix_view<const double> p, matrix_view<const double> q,
                             matrix_view<const double> results, const pairwise_options& options) {
  return verify(p, q, results, options);
}

}  // namespace kullback
