#include "host/engine/sparse/nearly_empty.hpp"

#include "kernels/measures/list.hpp"

namespace kullback {
namespace {

constexpr std::int64_t least_bins = 256, least_rows = 8, sampled_rows = 32;
/// Fuller rows are never worth it.
constexpr double most_filled = 1. / 16;
constexpr double seconds_per_entry = 5e-8, bytes_per_entry = 100;

/// The mean number of entries of evenly spaced rows, or infinity if that is too many.
template <class T>
double sampled_length(const row_parts<T>& all, std::int64_t bins) {
  const std::int64_t count = std::min(sampled_rows, all.rows);
  std::int64_t entries = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    const vector_view<const T> row = all.read(at * all.rows / count, 1).row(0);
    for (std::int64_t bin = 0; bin < bins; ++bin) entries += row[bin] != 0;
    if (entries > most_filled * bins * std::min(count, at + 4)) return math::infinity;
  }
  return static_cast<double>(entries) / count;
}

}  // namespace

template <class T>
bool is_faster_sparse(context& context, const comparison_rules& rules, const row_parts<T>& p,
                      const row_parts<T>& q, std::int64_t bins, std::int64_t p_rows) {
  if (bins < least_bins || std::min(p_rows, q.rows) < least_rows || rules.p_format.logits ||
      rules.q_format.logits || p.device != host_memory || q.device != host_memory ||
      context.internals().choose({}).name != "cpu")
    return false;
  const double q_length = sampled_length(q, bins);
  const double p_length = std::isinf(q_length) ? q_length : sampled_length(p, bins);
  if (std::isinf(p_length)) return false;

  const double pairs = static_cast<double>(p_rows) * q.rows;
  const double entries = p_length * p_rows + q_length * q.rows;
  const std::int64_t limit = context.options().memory_limit;
  if (limit > 0 && entries * bytes_per_entry + (1 << 20) > limit) return false;
  const bool is_product = measure::measure_facts::of(rules.measure).centred_exactly;
  const double dense =
      bins * sizeof(T) * (pairs * (is_product ? 4e-12 : 1.5e-11) + (p_rows + q.rows) * 2e-10);
  const double sparse =
      pairs * sparse_pair_seconds(rules, p_length, q_length) + entries * seconds_per_entry + 1e-4;
  // Close pairs cost the sparse path more than this allows for.
  if (2 * sparse > dense) return false;
  return entries * bytes_per_entry < 1e7 || entries * bytes_per_entry < available_memory();
}

template decltype(is_faster_sparse<float>) is_faster_sparse<float>;
template decltype(is_faster_sparse<double>) is_faster_sparse<double>;

}  // namespace kullback
