#pragma once

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"

// What the forward and backward row-wise calls share.

namespace kullback {

inline std::int64_t common_rows(std::int64_t p_rows, std::int64_t p_bins, std::int64_t q_rows,
                                std::int64_t q_bins) {
  if (p_bins != q_bins) fail("shapes differ: p has {} bins, but q has {}", p_bins, q_bins);
  if (p_rows != q_rows && p_rows != 1 && q_rows != 1) {
    fail("shapes differ: p has {} rows, but q has {}; they must match unless one is 1", p_rows,
         q_rows);
  }
  return p_rows == 1 ? q_rows : p_rows;
}

/// Checks everything but the values, which the kernels check as they read them.
inline paired_rows pair_up(any_input p, any_input q, const divergence_options& options) {
  const comparison_rules rules = rules_of(options);
  check_histograms("p", p.as<const char>());
  check_histograms("q", q.as<const char>());
  const std::int64_t rows = common_rows(p.rows, p.columns, q.rows, q.columns);
  for (any_input* side : {&p, &q}) {
    if (side->rows == 1) side->row_stride = 0;
    side->rows = rows;
  }
  return {rules, p, q};
}

inline divergence_options as_divergence(const entropy_options& options) {
  return {.measure = "cross_entropy",
          .base = options.base,
          .logits = options.logits,
          .temperature = options.temperature};
}

/// For an argument with one element for each row.
inline void check_column(std::string_view name, const any_input& column, std::int64_t rows) {
  check_shape(name, column.as<const char>());
  if (column.rows != rows || column.columns != 1)
    fail("{} has {} elements, but needs {}", name, column.rows * column.columns, rows);
}

/// The first field of each, which stands for it in checks of sizes and places.
inline any_output column_of(vector_view<saved_row> saved) {
  constexpr std::int64_t fields = sizeof(saved_row) / sizeof(double);
  return vector_view<double>{reinterpret_cast<double*>(saved.data), saved.size,
                             saved.stride * fields, saved.device};
}

inline footprint footprint_of(std::string_view name, const any_input& view) {
  footprint found(name, view.as<const char>());
  visit_size(view.type, [&]<class Bits>(Bits) { found = {name, view.as<const Bits>()}; });
  return found;
}

inline void check_output(std::string_view name, const any_output& out, std::int64_t columns,
                         const paired_rows& inputs) {
  check_result_shape(name, out.as<char>(), inputs.p.rows, columns);
  const footprint written = footprint_of(name, out);
  check_apart(written, footprint_of("p", inputs.p));
  check_apart(written, footprint_of("q", inputs.q));
}

/// Calls use(kernels) for the chosen back end and the computed type. `others` are the devices of
/// the call's other views.
template <class Use>
void run_rowwise(context& context, const paired_rows& rows, bool in_double, int others,
                 const Use& use) {
  constexpr double cpu_seconds_per_computed_byte = 1e-10;
  const double bins = static_cast<double>(rows.p.rows) * rows.p.columns;
  const workload work{.cpu_seconds = bins * (in_double ? 16 : 8) * cpu_seconds_per_computed_byte,
                      .bytes_moved = bins * (in_double ? 16 : 8),
                      .resides_on = device_holding({rows.p.device, rows.q.device, others}),
                      .float64 = in_double};
  context.internals().run(work, [&](backend& chosen) {
    if (rows.p.rows == 0) return;
    in_double ? use(chosen.histograms<double>()) : use(chosen.histograms<float>());
  });
}

}  // namespace kullback
