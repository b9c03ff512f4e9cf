#include "kullback/divergence.hpp"

#include <utility>

#include "host/engine/histograms/rowwise_checks.hpp"
#include "host/engine/histograms/tiling.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/measures/row_gradient.hpp"
#include "kernels/reference/measures.hpp"

namespace kullback {
namespace {

// About a second of the reference's time.
constexpr std::int64_t verified_bins = 10'000'000;

/// Whether float32 could lose digits or range of an element.
bool needs_double(element type) { return size_of(type) > 2 && type != element::float32; }

void compare(context& context, const paired_rows& inputs, const any_output& out,
             const row_options& rows = {}) {
  const rowwise_job job{inputs, out, rows.mask, rows.saved.rows, rows.check};
  check_column("out", out, job.p.rows);
  check_output("out", out, 1, job);
  if (job.mask.data != nullptr || job.mask.rows != 0) check_column("mask", job.mask, job.p.rows);
  bool in_double = needs_double(out.type) || needs_double(job.p.type) || needs_double(job.q.type);
  if (job.saved.data != nullptr || job.saved.size != 0) {
    check_column("saved", column_of(job.saved), job.p.rows);
    check_output("saved", column_of(job.saved), 1, job);
    in_double = in_double || measure::gradient_needs_double(job, rows.saved.by);
  }
  run_rowwise(context, job, in_double,
              device_holding({out.device, job.mask.device, job.saved.device}),
              [&](auto& kernels) { kernels.rowwise(job); });
}

template <class T>
verification verify(const paired_rows& job, vector_view<const T> results) {
  check_column("results", results, job.p.rows);
  check_on_host("verification", {job.p.device, job.q.device, results.device});
  verification report{.total = results.size};
  if (results.size == 0) return report;
  const reference::textbook_measure measure = reference::textbook_measure::of(job.measure);
  for (const std::int64_t row : sample_indices(results.size, 1 + verified_bins / job.p.columns)) {
    const auto checked = [&](std::string_view argument, const any_input& rows) {
      const vector_view<const T> values = rows.as<const T>().row(row);
      check_row(argument, rows.row_stride == 0 ? 0 : row, values, job.format_of(argument));
      return reference::histogram<T>(values, job.format_of(argument));
    };
    const auto p = checked("p", job.p), q = checked("q", job.q);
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
        const paired_rows job =
            p_leads ? pair_up(block, beside, options) : pair_up(beside, block, options);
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

template verification divergence(context&, const row_source<float>&, const row_source<float>&,
                                 const result_sink<float>&, const divergence_options&,
                                 const block_options&);
template verification entropy(context&, const row_source<float>&, const result_sink<float>&,
                              const entropy_options&, const block_options&);
template verification divergence(context&, const row_source<double>&, const row_source<double>&,
                                 const result_sink<double>&, const divergence_options&,
                                 const block_options&);
template verification entropy(context&, const row_source<double>&, const result_sink<double>&,
                              const entropy_options&, const block_options&);

void divergence(context& context, matrix_view<const float> p, matrix_view<const float> q,
                vector_view<float> out, const divergence_options& options) {
  compare(context, pair_up(p, q, options), out);
}

void divergence(context& context, matrix_view<const double> p, matrix_view<const double> q,
                vector_view<double> out, const divergence_options& options) {
  compare(context, pair_up(p, q, options), out);
}

void entropy(context& context, matrix_view<const float> p, vector_view<float> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

void entropy(context& context, matrix_view<const double> p, vector_view<double> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

template <class T>
void divergence(context& context, any_input p, any_input q, vector_view<T> out,
                const divergence_options& options, const row_options& rows) {
  compare(context, pair_up(p, q, options), out, rows);
}

template <class T>
void entropy(context& context, any_input p, vector_view<T> out, const entropy_options& options,
             const row_options& rows) {
  compare(context, pair_up(p, p, as_divergence(options)), out, rows);
}

template void divergence(context&, any_input, any_input, vector_view<float>,
                         const divergence_options&, const row_options&);
template void divergence(context&, any_input, any_input, vector_view<double>,
                         const divergence_options&, const row_options&);
template void entropy(context&, any_input, vector_view<float>, const entropy_options&,
                      const row_options&);
template void entropy(context&, any_input, vector_view<double>, const entropy_options&,
                      const row_options&);

verification verify_divergence(matrix_view<const float> p, matrix_view<const float> q,
                               vector_view<const float> results,
                               const divergence_options& options) {
  return verify(pair_up(p, q, options), results);
}

verification verify_divergence(matrix_view<const double> p, matrix_view<const double> q,
                               vector_view<const double> results,
                               const divergence_options& options) {
  return verify(pair_up(p, q, options), results);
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
