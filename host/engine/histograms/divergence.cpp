#include "kullback/divergence.hpp"

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/reference/formulas.hpp"

namespace kullback {
namespace {

constexpr double cpu_seconds_per_input_byte = 1e-10;
// About a second of the reference's time.
constexpr std::int64_t verified_bins = 10'000'000;

template <class T>
matrix_view<const T> repeated(matrix_view<const T> view, std::int64_t rows) {
  if (view.rows == 1) view.row_stride = 0;
  view.rows = rows;
  return view;
}

// Checks everything but the values, which the kernels check as they read them. `out` is left empty.
template <class T>
rowwise_job<T> make_job(matrix_view<const T> p, matrix_view<const T> q,
                        const divergence_options& options) {
  const pair_rules rules = rules_of(options);
  if (options.logits && options.pseudocount != 0) {
    fail("a pseudocount cannot be added to logits, which have no scale");
  }
  check_histograms("p", p);
  check_histograms("q", q);
  if (p.columns != q.columns) {
    fail("shapes differ: p has {} bins, but q has {}", p.columns, q.columns);
  }
  if (p.rows != q.rows && p.rows != 1 && q.rows != 1) {
    fail("shapes differ: p has {} rows, but q has {}; they must match unless one is 1", p.rows,
         q.rows);
  }
  const std::int64_t rows = p.rows == 1 ? q.rows : p.rows;
  return {.measure = rules.measure,
          .p = repeated(p, rows),
          .q = repeated(q, rows),
          .out = {},
          .format = {options.pseudocount, options.logits},
          .units_per_nat = rules.units_per_nat};
}

divergence_options as_divergence(const entropy_options& options) {
  return {.measure = "cross_entropy", .base = options.base, .logits = options.logits};
}

template <class T>
void check_results(std::string_view name, vector_view<T> results, std::int64_t count) {
  if (results.size != count) fail("{} has {} elements, but needs {}", name, results.size, count);
  check_result_shape<T>(name, {results.data, count, 1, results.stride}, count, 1);
}

template <class T>
void check_output(vector_view<T> out, std::int64_t count, const rowwise_job<T>& job) {
  check_results("out", out, count);
  const footprint results("out", matrix_view<T>{out.data, count, 1, out.stride});
  check_apart(results, {"p", job.p});
  check_apart(results, {"q", job.q});
}

template <class T>
void compare(context& context, rowwise_job<T> job, vector_view<T> out) {
  check_output(out, job.p.rows, job);
  job.out = out;
  const double input_bytes = 2.0 * sizeof(T) * job.p.rows * job.p.columns;
  const workload work{.cpu_seconds = input_bytes * cpu_seconds_per_input_byte,
                      .bytes_moved = input_bytes,
                      .resides_on = device_holding({job.p.device, job.q.device, out.device}),
                      .float64 = std::is_same_v<T, double>};
  context.internals().run(work, [&](backend& chosen) {
    if (out.size > 0) chosen.rowwise->run(job);
  });
}

template <class T>
verification verify(const rowwise_job<T>& job, vector_view<const T> results) {
  check_results("results", results, job.p.rows);
  check_on_host("verification", {job.p.device, job.q.device, results.device});
  verification report{.total = results.size};
  if (results.size == 0) return report;
  const reference::formula& measure = reference::formula_of(job.measure);
  for (const std::int64_t row : sample_indices(results.size, 1 + verified_bins / job.p.columns)) {
    check_row("p", job.p.row_stride == 0 ? 0 : row, job.p.row(row), job.format);
    check_row("q", job.q.row_stride == 0 ? 0 : row, job.q.row(row), job.format);
    const reference::histogram<T> p(job.p.row(row), job.format), q(job.q.row(row), job.format);
    const auto [exact, bound] = measure(p, q, job.units_per_nat);
    // A value beyond the type's range is rightly infinite.
    record(report, row, results[row], std::isinf(static_cast<T>(exact)) ? INFINITY : exact, bound);
  }
  return report;
}

matrix_view<const double> as_row(vector_view<const double> values) {
  return {values.data, 1, values.size, 0, values.stride, values.device};
}

}  // namespace

void divergence(context& context, matrix_view<const float> p, matrix_view<const float> q,
                vector_view<float> out, const divergence_options& options) {
  compare(context, make_job(p, q, options), out);
}

void divergence(context& context, matrix_view<const double> p, matrix_view<const double> q,
                vector_view<double> out, const divergence_options& options) {
  compare(context, make_job(p, q, options), out);
}

void entropy(context& context, matrix_view<const float> p, vector_view<float> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

void entropy(context& context, matrix_view<const double> p, vector_view<double> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

void contributions(vector_view<const double> p, vector_view<const double> q,
                   vector_view<double> out, const divergence_options& options) {
  const rowwise_job<double> job = make_job(as_row(p), as_row(q), options);
  check_output(out, p.size, job);
  check_on_host("contributions", {p.device, q.device, out.device});
  job.check_on_host();
  const reference::formula& measure = reference::formula_of(job.measure);
  const reference::histogram<double> data(p, job.format), model(q, job.format);
  for (std::int64_t bin = 0; bin < out.size; ++bin) {
    out[bin] = static_cast<double>(measure.share(data[bin], model[bin], job.units_per_nat));
  }
}

verification verify_divergence(matrix_view<const float> p, matrix_view<const float> q,
                               vector_view<const float> results,
                               const divergence_options& options) {
  return verify(make_job(p, q, options), results);
}

verification verify_divergence(matrix_view<const double> p, matrix_view<const double> q,
                               vector_view<const double> results,
                               const divergence_options& options) {
  return verify(make_job(p, q, options), results);
}

verification verify_entropy(matrix_view<const float> p, vector_view<const float> results,
                            const entropy_options& options) {
  return verify_divergence(p, p, results, as_divergence(options));
}

verification verify_entropy(matrix_view<const double> p, vector_view<const double> results,
                            const entropy_options& options) {
  return verify_divergence(p, p, results, as_divergence(options));
}

}  // namespace kullback
