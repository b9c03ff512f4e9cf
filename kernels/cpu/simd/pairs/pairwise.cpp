#include "kernels/cpu/simd/pairs/pairwise_job.hpp"

#include "kernels/cpu/simd/pairs/operations.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

// With fewer rows on a side, making panels takes longer than it saves.
constexpr std::int64_t least_tiled_rows = 8;
// With fewer bins, many rows lie close together, and a product would be recomputed in large part.
constexpr std::int64_t least_product_bins = 4;

template <class T>
void pair_by_pair(const pairwise_job<T>& job) {
  const auto sum = job.kernels.sum_for(job.p, job.q);
  // The short side runs fastest, so that the long one is read from memory once.
  const bool q_is_short = job.q.rows <= job.p.rows;
  const std::int64_t short_rows = std::min(job.p.rows, job.q.rows);
  for_each_run(job.options, job.p.rows * job.q.rows, job.p.bins,
               [&](std::int64_t first, std::int64_t count, int) {
                 std::int64_t slow = first / short_rows, fast = first % short_rows;
                 for (; count > 0; --count) {
                   const std::int64_t i = q_is_short ? slow : fast, j = q_is_short ? fast : slow;
                   if (!job.upper_only || i <= j) {
                     job.out(i, j) = job.finish(sum(job.p.row(i), job.q.row(j), job.p.bins));
                   }
                   if (++fast == short_rows) fast = 0, ++slow;
                 }
               });
}

template <class T>
void pairwise_directly(const pairwise_job<T>& job) {
  constexpr int height = patch<T>::height, width = patch<T>::width;
  const auto& [options, kernels, p, q, out, finish, upper_only] = job;
  const large_array<T> p_panels = kernels.expanded(options, p);
  const large_array<T> own_q_panels = &p == &q ? large_array<T>() : kernels.expanded(options, q);
  const T* q_panels = (&p == &q ? p_panels : own_q_panels).data();
  const std::int64_t bins = p.bins;
  const std::int64_t row_size = bins * kernels.direct.vectors_per_step;
  const std::int64_t task_width = width * pieces(4096, bins);
  const std::int64_t across = pieces(q.rows, task_width);

  parallel_for(options, pieces(p.rows, height) * across, [&](std::int64_t task, int) {
    const std::int64_t top = task / across * height;
    const auto rows = static_cast<int>(std::min<std::int64_t>(height, job.p.rows - top));
    const std::int64_t end = std::min((task % across + 1) * task_width, job.q.rows);
    patch<T> block;
    for (std::int64_t left = task % across * task_width; left < end; left += width) {
      if (job.upper_only && left + width <= top) continue;
      const auto columns = static_cast<int>(std::min<std::int64_t>(width, end - left));
      block.compute(job.kernels.direct, &p_panels[top * row_size], rows, q_panels + left * row_size,
                    columns, bins,
                    job.destinations([top](int row) { return top + row; }, rows, left).data());
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; column += lanes<T>) {
          job.write(top + row, left + column, pack<T>::load(&block.sums[row][column]));
        }
      }
    }
  });
}

}  // namespace

template <class T>
void pairwise(const context_options& options, matrix_view<const T> p, matrix_view<const T> q,
              matrix_view<T> out, const pair_rules& rules) {
  const auto kernels = measure_kernels<T>::of(rules.measure);
  const normalised_rows<T> p_rows(options, "p", p, rules.pseudocount, kernels.logs);
  std::optional<normalised_rows<T>> q_rows;
  if (!same_rows(p, q)) q_rows.emplace(options, "q", q, rules.pseudocount, kernels.logs);
  if (p.rows == 0 || q.rows == 0) return;

  const pairwise_job<T> job{options,
                            kernels,
                            p_rows,
                            q_rows ? *q_rows : p_rows,
                            out,
                            measure::finisher_at(rules.measure, rules.units_per_nat),
                            kernels.symmetric && !q_rows};
  if (std::min(p.rows, q.rows) < least_tiled_rows) {
    pair_by_pair(job);
  } else if (kernels.centred_exactly && p.columns >= least_product_bins &&
             p.columns <= most_centred_bins) {
    pairwise_by_product(job);
  } else {
    pairwise_directly(job);
  }
  if (job.upper_only) {
    parallel_for(options, pieces(p.rows, mirror_band_rows),
                 [&](std::int64_t band, int) { mirror_band(out, band); });
  }
}

template void pairwise(const context_options&, matrix_view<const float>, matrix_view<const float>,
                       matrix_view<float>, const pair_rules&);
template void pairwise(const context_options&, matrix_view<const double>, matrix_view<const double>,
                       matrix_view<double>, const pair_rules&);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
