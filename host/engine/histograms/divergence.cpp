#include "kullback/divergence.hpp"

#include <utility>

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/tiling.hpp"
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

std::int64_t common_rows(std::int64_t p_rows, std::int64_t p_bins, std::int64_t q_rows,
                         std::int64_t q_bins) {
  if (p_bins != q_bins) fail("shapes differ: p has {} bins, but q has {}", p_bins, q_bins);
  if (p_rows != q_rows && p_rows != 1 && q_rows != 1) {
    fail("shapes differ: p has {} rows, but q has {}; they must match unless one is 1", p_rows,
         q_rows);
  }
  return p_rows == 1 ? q_rows : p_rows;
}

// Checks everything but the values, which the kernels check as they read them. `out` is left empty.
template <class T>
rowwise_job<T> make_job(matrix_view<const T> p, matrix_view<const T> q,
                        const divergence_options& options) {
  const comparison_rules rules = rules_of(options);
  check_histograms("p", p);
  check_histograms("q", q);
  const std::int64_t rows = common_rows(p.rows, p.columns, q.rows, q.columns);
  return {rules, repeated(p, rows), repeated(q, rows), {}};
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
    if (out.size > 0) chosen.histograms<T>().rowwise(job);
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

}  // namespace

template <class T>
verification divergence(context& context, const row_source<T>& p, const row_source<T>& q,
                        const result_sink<T>& sink, const divergence_options& options,
                        const block_options& blocks) {
  // Rows that a source converts go in blocks that stay in the cache until they are read.
  constexpr std::int64_t cached_bytes = 4 << 20;
  check_source("p", p);
  check_source("q", q);
  const std::int64_t rows = common_rows(p.rows, p.bins, q.rows, q.bins);
  const std::int64_t row_bytes = (2 * p.bins + 1) * sizeof(T);
  // The side with every row leads, and the other keeps step with it or is a single row.
  const bool p_leads = p.rows == rows;
  row_parts leader(p_leads ? p : q, block_rows(blocks, rows, row_bytes));
  const row_parts other(p_leads ? q : p, leader.most);
  for (const row_parts<T>* side : {&std::as_const(leader), &other}) {
    if (side->rows == 1) continue;
    side->read(0, 1);
    if (side->converts())
      leader.most = std::clamp<std::int64_t>(cached_bytes / row_bytes, 1, leader.most);
  }
  std::vector<T> values(leader.most);
  return each_block(
      context, p_leads ? "p" : "q", leader, 1, [&](std::int64_t first, matrix_view<const T> block) {
        const std::int64_t start = other.rows == 1 ? 0 : first;
        const matrix_view<const T> beside = &p == &q ? block : other.read(start, block.rows);
        const rowwise_job<T> job =
            p_leads ? make_job(block, beside, options) : make_job(beside, block, options);
        const vector_view<T> out{values.data(), block.rows};
        in_tile({{p_leads ? "q" : "p", start}}, [&] { compare(context, job, out); });
        sink({first, {values.data(), block.rows, 1}});
        return blocks.verify ? verify<T>(job, out) : verification{};
      });
}

template <class T>
verification entropy(context& context, const row_source<T>& p, const result_sink<T>& sink,
                     const entropy_options& options, const block_options& blocks) {
  return divergence(context, p, p, sink, as_divergence(options), blocks);
}

template decltype(divergence<float>) divergence<float>;
template decltype(divergence<double>) divergence<double>;
template decltype(entropy<float>) entropy<float>;
template decltype(entropy<double>) entropy<double>;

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
