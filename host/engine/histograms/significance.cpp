#include "kullback/significance.hpp"

#include <algorithm>
#include <array>

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "kullback/divergence.hpp"

namespace kullback {
namespace {

constexpr double cpu_seconds_per_bin = 1e-7;

footprint checked_output(std::string_view name, vector_view<double> out, std::int64_t count) {
  const matrix_view<double> column{out.data, out.size, 1, out.stride};
  check_result_shape(name, column, count, 1);
  return {name, column};
}

void check_outputs(const significance_results& out, matrix_view<const double> p,
                   matrix_view<const double> q) {
  const std::array<std::pair<std::string_view, vector_view<double>>, 5> fields{
      {{"divergence", out.divergence},
       {"noise_floor", out.noise_floor},
       {"lower", out.lower},
       {"p_value", out.p_value},
       {"q_value", out.q_value}}};
  for (const auto& [name, view] : std::span(fields).first(out.q_value.data == nullptr ? 4 : 5)) {
    const footprint own = checked_output(name, view, p.rows == 1 ? q.rows : p.rows);
    check_apart(own, {"p", p});
    check_apart(own, {"q", q});
    if (view.device != out.divergence.device)
      fail("{} and divergence must both be in host memory, or on one device", name);
    // The columns of one table interleave, so only the same start is sure to be a mistake.
    for (const auto& [other, other_view] : fields) {
      if (other != name && other_view.data == view.data && view.size > 0)
        fail("{} overlaps {}: results need memory of their own", name, other);
    }
  }
}

/// The p-value of rank r among n has the q-value min(p n / r) over the ranks from r up.
bool q_values_on_host(vector_view<const double> p_values, vector_view<double> out) {
  std::vector<std::pair<double, std::int64_t>> ranked(out.size);
  for (std::int64_t at = 0; at < out.size; ++at) {
    if (!(p_values[at] >= 0 && p_values[at] <= 1)) return false;
    ranked[at] = {p_values[at], at};
  }
  std::sort(ranked.begin(), ranked.end(),
            [](const auto& left, const auto& right) { return left.first < right.first; });
  double least = 1;
  for (std::int64_t rank = out.size; rank > 0; --rank) {
    const auto [p_value, at] = ranked[rank - 1];
    out[at] = least =
        std::min(least, p_value * (static_cast<double>(out.size) / static_cast<double>(rank)));
  }
  return true;
}

}  // namespace

void significance(context& context, matrix_view<const double> p, matrix_view<const double> q,
                  const significance_results& out, const significance_options& options) {
  const divergence_options measured{
      .measure = options.measure, .base = options.base, .pseudocount = options.pseudocount};
  check_histograms("p", p);
  check_histograms("q", q);
  check_outputs(out, p, q);
  // This also checks the shapes, and that the rows are histograms.
  divergence(context, p, q, out.divergence, measured);
  const std::int64_t rows = out.divergence.size;
  if (rows == 0) return;
  for (matrix_view<const double>* side : {&p, &q}) {
    if (side->rows == 1) side->row_stride = 0;
    side->rows = rows;
  }
  const comparison_rules rules = rules_of(measured);
  const significance_job job{rules,
                             p,
                             q,
                             options.model,
                             describe_measure(rules.measure).rooted,
                             options.seed,
                             out.noise_floor,
                             out.lower,
                             out.p_value};
  const double bins = static_cast<double>(rows) * static_cast<double>(p.columns);
  // A pair is not shared among a GPU's warps, so a few pairs gain nothing there.
  const workload work{.cpu_seconds = rows < 1000 ? 0 : bins * cpu_seconds_per_bin,
                      .bytes_moved = 2 * sizeof(double) * bins,
                      .resides_on = device_holding({p.device, q.device, out.p_value.device})};
  context.internals().run(work, [&](backend& chosen) { chosen.significance->test(job); });
  if (out.q_value.data != nullptr) q_values(context, out.p_value, out.q_value);
}

void q_values(context& context, vector_view<const double> p_values, vector_view<double> out) {
  check_shape<const double>("p_values", {p_values.data, p_values.size, 1});
  checked_output("out", out, p_values.size);
  if (p_values.device != out.device)
    fail("p_values and out must both be in host memory, or on one device");
  if (out.size == 0) return;
  const auto on_device = [&](backend& chosen) {
    return chosen.significance->q_values(p_values, out);
  };
  const bool valid = device_holding({out.device}) == host_memory
                         ? q_values_on_host(p_values, out)
                         : context.internals().run({.resides_on = out.device}, on_device);
  if (!valid) fail("a p-value must be from 0 to 1");
}

}  // namespace kullback
