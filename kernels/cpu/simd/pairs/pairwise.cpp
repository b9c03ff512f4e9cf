#include "kernels/cpu/simd/pairs/matrix_job.hpp"

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/transpose.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace pairs {
namespace {

/// Whether making panels would take longer than it saves.
template <class T>
bool is_narrow(const measure_kernels<T>& kernels, std::int64_t p_rows, std::int64_t q_rows) {
  const bool costly_panels = kernels.direct.vectors_per_step > 1;
  const std::int64_t rows = costly_panels ? std::min(p_rows, q_rows) : std::max(p_rows, q_rows);
  return std::min(p_rows, q_rows) < tuning::least_tiled_rows || rows < 2 * tuning::least_tiled_rows;
}

/// All pairs by the row-wise kernels, once for each row of the shorter side. They read the rows in
/// place, so against a few rows they finish before the other side could be copied. Neither side may
/// be empty.
template <class T>
void stream_pairs(cpu_histograms<T>& kernels, const pairwise_job<T>& whole) {
  const matrix_view<const T> p = whole.p, q = whole.q;
  const matrix_view<T> out = whole.out;
  const auto repeated = [](matrix_view<const T> all, std::int64_t row, std::int64_t rows) {
    return matrix_view<const T>{&all(row, 0), rows, all.columns, 0, all.column_stride};
  };
  rowwise_job job{{whole, p, q}};
  const auto stream = [&] {
    for (std::int64_t row = 0; row < std::min(p.rows, q.rows); ++row) {
      if (p.rows <= q.rows) {
        job.p = repeated(p, row, q.rows);
        job.out = out.row(row);
      } else {
        job.q = repeated(q, row, p.rows);
        job.out = vector_view<T>{&out(0, row), p.rows, out.row_stride};
      }
      in_tile({{p.rows <= q.rows ? "p" : "q", row}}, [&] { kernels.rowwise(job); });
    }
  };
  first_argument_first("q", stream, [&] { check_rows("p", p, job.p_format); });
}

/// Threads that first touch a page together each clear it. So each is given pages of its own.
template <class T>
void fault_in(const context_options& options, matrix_view<T> out) {
  constexpr std::int64_t page = 4096 / sizeof(T), per_task = 2 * page_plan::huge_page / sizeof(T);
  if (out.rows * out.columns < 2 * per_task || thread_count(options) == 1) return;
  parallel_runs(options, out.rows, ceil_div(per_task, out.columns),
                [&](std::int64_t first, std::int64_t end) {
                  for (std::int64_t row = first; row < end; row += ceil_div(page, out.columns)) {
                    for (std::int64_t column = 0; column < out.columns; column += page)
                      out(row, column) = 0;
                  }
                });
}

template <class T>
void mirror(const context_options& options, matrix_view<T> out) {
  parallel_for(options, ceil_div(out.rows, mirror_band_rows), [&](std::int64_t band, int) {
    const std::int64_t top = band * mirror_band_rows,
                       rows = std::min(mirror_band_rows, out.rows - top);
    const bool by_vectors = top > 0 && rows >= lanes<T> && out.column_stride == 1;
    if (by_vectors) {
      transpose<T>({&out(0, top), rows, top, 1, out.row_stride},
                   {&out(top, 0), rows, top, out.row_stride});
    }
    mirror_band(out, band, by_vectors ? top : 0);
  });
}

template <class T>
void fill_deferred(const matrix_job<T>& job) {
  parallel_for(job.options, job.p.rows, [&](std::int64_t row, int) {
    for (std::int64_t column = 0; column < job.q.rows; ++column) {
      T& entry = job.out(row, column);
      if (!std::isnan(entry)) continue;
      entry = is_infinite(job.kernels.logs, job.p, row, job.q, column)
                  ? T(math::infinity)
                  : job.kernels.result(job.finish, T(math::infinity), job.p.row(row),
                                       job.q.row(column), job.p.bins);
    }
  });
}

template <class T>
void pairwise_directly(const matrix_job<T>& job) {
  constexpr int height = patch<T>::height, width = patch<T>::width;
  const auto& [options, kernels, p, q, out, finish, upper_only] = job;
  const large_array<T> p_panels = kernels.expanded(options, p);
  const large_array<T> own_q_panels = &p == &q ? large_array<T>() : kernels.expanded(options, q);
  const T* q_panels = (&p == &q ? p_panels : own_q_panels).data();
  const std::int64_t bins = p.bins;
  const std::int64_t row_size = bins * kernels.direct.vectors_per_step;
  const std::int64_t task_width = width * ceil_div(tuning::direct_task_bins, bins);
  const std::int64_t across = ceil_div(q.rows, task_width);

  parallel_for(options, ceil_div(p.rows, height) * across, [&](std::int64_t task, int) {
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
}  // namespace pairs

template <class T>
void cpu_histograms<T>::pairwise(const pairwise_job<T>& job) {
  using namespace pairs;
  const auto kernels = measure_kernels<T>::of(job.measure);
  const bool same = job.has_one_input(), symmetric = kernels.symmetric && same;
  const bool empty = job.p.rows == 0 || job.q.rows == 0;
  if (!empty && is_narrow(kernels, job.p.rows, job.q.rows)) {
    stream_pairs(*this, job);
  } else {
    const normalised_rows<T> p(options_, "p", job.p, job.p_format, kernels.logs);
    std::optional<normalised_rows<T>> own_q;
    const auto& q = same ? p : own_q.emplace(options_, "q", job.q, job.q_format, kernels.logs);
    if (empty) return;
    const matrix_job<T> matrix{options_, kernels, p, q, job.out, measure::finisher::of(job),
                               symmetric};
    fault_in(options_, job.out);
    if (kernels.centred_exactly && p.bins >= tuning::least_product_bins && p.can_be_centred() &&
        q.can_be_centred()) {
      pairwise_by_product(matrix);
    } else {
      pairwise_directly(matrix);
    }
    if (kernels.defers) fill_deferred(matrix);
  }
  if (symmetric) mirror(options_, job.out);
}

template void cpu_histograms<float>::pairwise(const pairwise_job<float>&);
template void cpu_histograms<double>::pairwise(const pairwise_job<double>&);

}  // namespace kullback::cpu::KULLBACK_ISA
