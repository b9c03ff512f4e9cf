#include "kullback/pairwise.hpp"

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "host/engine/histograms/pair_tiles.hpp"
#include "host/engine/sparse/nearly_empty.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/reference/measures.hpp"
#include "support/large_array.hpp"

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
void run(context& context, matrix_view<const T> p, const row_parts<T>& q, matrix_view<T> out,
         const comparison_rules& rules) {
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
void compare_all(context& context, matrix_view<const T> p, matrix_view<const T> q,
                 matrix_view<T> out, const pairwise_options& options) {
  const comparison_rules rules = rules_of(options);
  check_arguments<T>(p, q, out);
  check_apart({"out", out}, {"p", p});
  check_apart({"out", out}, {"q", q});
  if (out.device == host_memory && is_faster_sparse<T>(context, rules, p, q, p.columns, p.rows))
    return sparse_call(rules, "p", any_rows(p), "q", any_rows(q)).pairwise(context, out);
  run<T>(context, p, q, out, rules);
}

template <class T>
verification verify_parts(matrix_view<const T> p, const row_parts<T>& q,
                          matrix_view<const T> results, const comparison_rules& rules) {
  const auto p_rows = reference::histograms_of("p", p, rules.p_format);
  const reference::textbook_measure& measure = reference::textbook_measure::of(rules.measure);
  verification report{.total = p.rows * q.rows};
  const std::vector<std::int64_t> sample =
      sample_indices(report.total, affordable_pairs(p.columns));
  q.each("q", q.most, [&](std::int64_t first, matrix_view<const T> part) {
    const auto q_rows = reference::histograms_of("q", part, rules.q_format);
    for (const std::int64_t entry : sample) {
      const std::int64_t i = entry / q.rows, j = entry % q.rows;
      if (j < first || j >= first + part.rows) continue;
      const auto [exact, bound] = measure(p_rows[i], q_rows[j - first], rules.units_per_nat,
                                          reference::pairwise_tolerance<T>);
      record(report, entry, results(i, j), exact, bound);
    }
  });
  return report;
}

template <class T>
verification verify(matrix_view<const T> p, matrix_view<const T> q, matrix_view<const T> results,
                    const pairwise_options& options) {
  const comparison_rules rules = rules_of(options);
  check_arguments(p, q, results);
  check_on_host("verify_pairwise", {p.device, q.device, results.device});
  return verify_parts<T>(p, q, results, rules);
}

}  // namespace

template <class T>
verification pairwise(context& context, const row_source<T>& p, const row_source<T>& q,
                      const result_sink<T>& sink, const pairwise_options& options,
                      const block_options& blocks) {
  const comparison_rules rules = rules_of(options);
  check_source("p", p);
  check_source("q", q);
  check_same_bins("p", p.bins, "q", q.bins);
  if (is_faster_sparse<T>(context, rules, {p, 1}, {q, 1}, p.bins, p.rows)) {
    return with_compressed("p", p, "q", q, options.pseudocount, blocks,
                           [&](const any_rows& left, const any_rows& right) {
                             return pairwise<T>(context, left, right, sink, options, blocks);
                           });
  }
  const row_parts bands(p, block_rows(blocks, p.rows, std::max(p.bins, q.rows) * sizeof(T)));
  const row_parts parts(q, block_rows(blocks, q.rows, q.bins * sizeof(T)));
  check_before_blocks("p", bands, rules.p_format);
  const large_array<T> values(bands.most * q.rows);
  return each_block(
      context, "p", bands, q.rows, [&](std::int64_t first, matrix_view<const T> band) {
        const row_parts itself(band);
        const row_parts<T>& other = &p == &q && band.rows == p.rows ? itself : parts;
        const matrix_view<T> out{values.data(), band.rows, q.rows};
        run(context, band, other, out, rules);
        sink({first, out});
        return blocks.verify ? verify_parts<T>(band, other, out, rules) : verification{};
      });
}

template verification pairwise(context&, const row_source<float>&, const row_source<float>&,
                               const result_sink<float>&, const pairwise_options&,
                               const block_options&);
template verification pairwise(context&, const row_source<double>&, const row_source<double>&,
                               const result_sink<double>&, const pairwise_options&,
                               const block_options&);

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
