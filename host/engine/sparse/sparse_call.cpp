#include "host/engine/sparse/sparse_call.hpp"

#include "host/engine/histograms/rowwise_checks.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/reference/measures.hpp"

namespace kullback {
namespace {

/// A single row is not merged with each of many if it is this many times as long as they are.
constexpr std::int64_t lopsided_lengths = 8, many_rows = 32;

}  // namespace

void check_any_rows(std::string_view argument, const any_rows& rows) {
  if (!rows.is_sparse) return check_histograms(argument, rows.values.as<const char>());
  check_shape(argument, rows.values.as<const char>());
  if (rows.rows < 0 || rows.columns < 0)
    fail("{} has a negative size, {} x {}", argument, rows.rows, rows.columns);
  if (rows.rows > 0 && rows.columns == 0) fail("{} has no bins", argument);
  if ((rows.rows > 0 && rows.row_starts == nullptr) ||
      (rows.values.rows > 0 && rows.indices == nullptr))
    fail("{} has a null pointer for its indices or its row pointers", argument);
}

void check_apart(const any_output& out, std::string_view out_name, const any_rows& rows,
                 std::string_view name) {
  const footprint written = footprint_of(out_name, out);
  check_apart(written, footprint_of(name, rows.values));
  if (!rows.is_sparse) return;
  for (const auto& [first, count] :
       {std::pair(rows.indices, rows.values.rows), std::pair(rows.row_starts, rows.rows + 1)})
    check_apart(written,
                footprint_of(name, {rows.index_type, first, matrix_view<char>{{}, count, 1}}));
}

double sparse_pair_seconds(const comparison_rules& rules, double p_length, double q_length) {
  // Documents share about a quarter of their words.
  const double shared = std::min(p_length, q_length) / 4;
  const bool by_levels =
      rules.q_format.pseudocount > 0 && !measure::measure_facts::of(rules.measure).centred_exactly;
  return 1e-9 * (by_levels ? 5 + 4 * shared + (p_length + q_length) / 2 : 1.5 + shared / 2);
}

sparse_call::sparse_call(const comparison_rules& chosen, std::string_view first_name,
                         const any_rows& first, std::string_view second_name,
                         const any_rows& second)
    : rules(chosen), p_name(first_name), q_name(second_name), p(first), q(second) {
  if (rules.p_format.logits || rules.q_format.logits)
    fail("a call on sparse rows takes no logits: an entry that is not stored is a weight of 0");
  check_any_rows(p_name, p);
  check_any_rows(q_name, q);
  check_same_bins(p_name, p.columns, q_name, q.columns);
}

workload sparse_call::work(double pairs, int other_device) const {
  const double p_length = mean_length(p), q_length = mean_length(q);
  const double entries = p_length * p.rows + q_length * q.rows;
  return {.cpu_seconds = pairs * sparse_pair_seconds(rules, p_length, q_length) + 3e-8 * entries,
          .bytes_moved = 16 * entries,
          .resides_on = device_holding({p.device(), q.device(), other_device}),
          .launches = 200,  // Most of the cost is that of its allocations.
          .host_seconds = 1e-8 * entries};
}

std::unique_ptr<sparse_database> sparse_call::prepare(backend& chosen, double tolerance) const {
  if (same_rows(p, q)) return chosen.sparse->prepare({rules, p_name, p, tolerance});
  std::unique_ptr<sparse_database> made;
  first_argument_first(
      q_name,
      [&] {
        made = chosen.sparse->prepare({rules, q_name, q, tolerance});
      },
      [&] {
        chosen.sparse->prepare({rules, p_name, p, tolerance});
      });
  return made;
}

void sparse_call::rowwise(context& context, const any_output& out) const {
  const std::int64_t rows = common_rows(p.rows, p.columns, q.rows, q.columns);
  check_column("out", out, rows);
  check_result_shape("out", out.as<char>(), rows, 1);
  check_apart(out, "out", p, p_name);
  check_apart(out, "out", q, q_name);
  const any_rows &single = p.rows == 1 ? p : q, &many = p.rows == 1 ? q : p;
  const bool is_lopsided = single.rows == 1 && rows >= many_rows &&
                           mean_length(single) > lopsided_lengths * mean_length(many);
  context.internals().run(work(0, out.device), [&](backend& chosen) {
    if (rows == 0) return;
    if (!is_lopsided) return chosen.sparse->rowwise({rules, p, q, out});
    any_output line = out;
    if (p.rows == 1) {
      std::swap(line.rows, line.columns);
      std::swap(line.row_stride, line.column_stride);
    }
    const bool is_float = out.type == element::float32;
    prepare(chosen, is_float ? reference::rowwise_tolerance<float>.r / 2
                             : reference::rowwise_tolerance<double>.r)
        ->pairwise(p, line);
  });
}

void sparse_call::pairwise(context& context, const any_output& out) const {
  check_result_shape("out", out.as<char>(), p.rows, q.rows);
  check_apart(out, "out", p, p_name);
  check_apart(out, "out", q, q_name);
  const double pairs = static_cast<double>(p.rows) * q.rows;
  workload cost = work(pairs, out.device);
  cost.bytes_moved += pairs * size_of(out.type);
  context.internals().run(cost, [&](backend& chosen) {
    prepare(chosen, out.type == element::float32 ? reference::pairwise_tolerance<float>.r
                                                 : reference::pairwise_tolerance<double>.r)
        ->pairwise(same_rows(p, q) ? std::nullopt : std::optional(p), out);
  });
}

void sparse_call::nearest(context& context, bool searches_itself, const any_output& values,
                          matrix_view<std::int64_t> indices) const {
  const workload cost =
      work(static_cast<double>(p.rows) * q.rows, device_holding({values.device, indices.device}));
  context.internals().run(cost, [&](backend& chosen) {
    prepare(chosen, 0)->search(searches_itself ? std::nullopt : std::optional(p), values, indices);
  });
}

}  // namespace kullback
