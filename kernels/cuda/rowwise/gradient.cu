#include "kernels/cuda/group.cuh"
#include "kernels/cuda/rowwise/bin_run.cuh"
#include "kernels/cuda/rowwise/launch.hpp"
#include "kernels/measures/row_gradient.hpp"

namespace kullback::cuda::rowwise {
namespace {

using measure::side;

/// How rows are divided among threads.
struct gradient_layout {
  int log2_group;
  unsigned parts;  ///< Of a row, each of which goes to a block.
  std::int64_t part_bins;
};

/// A group's part of one row in each array.
template <class T>
class row_views {
 public:
  __device__ row_views(const gradient_job& job, std::int64_t row, std::int64_t bin,
                       std::int64_t bins)
      : p(job.p.block(row, 1, bin, bins)),
        q(job.q.block(row, 1, bin, bins)),
        p_gradient(job.p_gradient.block(row, 1, bin, bins)),
        q_gradient(job.q_gradient.block(row, 1, bin, bins)) {
    if constexpr (bin_run<T>::size > 1) {
      skew_ = index_of(p) % bin_run<T>::size;
      in_step_ = is_in_step(p) && is_in_step(q) &&
                 (!job.p_gradient.data || is_in_step(p_gradient)) &&
                 (!job.q_gradient.data || is_in_step(q_gradient));
    }
  }

  /// Where all the arrays are aligned alike a thread takes neighbouring bins, in one wide load.
  /// Otherwise neighbouring threads do.
  template <class Visit>
  __device__ __forceinline__ void for_each_run(int rank, int threads, Visit visit) const {
    constexpr int size = bin_run<T>::size;
#pragma unroll 1
    for (std::int64_t first = in_step_ ? rank * size - skew_ : rank; first < p.columns;
         first += size * threads) {
      visit(bin_run<T>{first, p.columns, in_step_ ? 1 : threads});
    }
  }

  any_input p, q;
  any_output p_gradient, q_gradient;

 private:
  __device__ static unsigned index_of(const any_input& row) {
    const auto address = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(row.data));
    return address >> (row.type == element::float32 ? 2 : 1);
  }
  __device__ bool is_in_step(const any_input& row) const {
    return row.column_stride == 1 &&
           ((index_of(row) - skew_) & (row.type == element::float32 ? 3 : 7)) == 0;
  }

  int skew_ = 0;
  bool in_step_ = false;
};

/// The gradients of each row by p, by q or by both.
///
/// Mapping: a group of threads for each row, or a block for each part of one.
/// Bound:   memory. Each bin is read once and each gradient written once. Slopes that are not
///          centred read the row once before.
template <class T, class Slopes>
__global__ void __launch_bounds__(largest_gradient_block, sizeof(T) == 4 ? 4 : 2)
    differentiate(const gradient_job job, Slopes slopes, measure::result_scale scale,
                  gradient_layout layout) {
  constexpr int size = bin_run<T>::size;
  group threads(layout.log2_group);
  const std::int64_t own_row =
      std::int64_t{blockIdx.x / layout.parts} * threads.per_block() + threads.index();
  const std::int64_t row = math::min(own_row, job.p.rows - 1);
  const std::int64_t bin = blockIdx.x % layout.parts * layout.part_bins;
  const row_views<T> views(
      job, row, bin, row == own_row ? math::min(layout.part_bins, job.p.columns - bin) : -size);
  const saved_row saved = job.saved[row];
  const double upstream = job.upstream.type == element::float32
                              ? job.upstream.as<const float>()(row, 0)
                              : job.upstream.as<const double>()(row, 0);
  const measure::flat_gradient flat(saved, upstream);
  const measure::row_gradient<Slopes, T> gradient(slopes, job, scale, saved, upstream);
  const bool by_p = job.p_gradient.data != nullptr, by_q = job.q_gradient.data != nullptr;
  const auto decoded = [&](const bin_run<T>& run) {
    T p[size], q[size];
    run.read(views.p, views.q, p, q);
    return gradient.decode(p, q);
  };

  T p_sum = 0, q_sum = 0;
  if constexpr (!Slopes::centred) {
    measure::compensated_sum<T> of_p, of_q;
    const auto add = [&](const bin_run<T>& run) {
      const auto bins = decoded(run);
      T p_part = 0, q_part = 0;
#pragma unroll
      for (int k = 0; k < size; ++k) {
        p_part += run.has(k) ? gradient.template slope<side::p>(bins[k]) : 0;
        q_part += run.has(k) ? gradient.template slope<side::q>(bins[k]) : 0;
      }
      of_p.add(p_part), of_q.add(q_part);
    };
    if (!flat.applies) views.for_each_run(threads.rank(), threads.size(), add);
    p_sum = threads.sum(of_p.value), q_sum = threads.sum(of_q.value);
  }

  views.for_each_run(threads.rank(), threads.size(), [&](const bin_run<T>& run) {
    T found[size];
    if (flat.applies) {
      for (T& value : found) value = static_cast<T>(flat.value);
      if (by_p) run.write(views.p_gradient, found);
      if (by_q) run.write(views.q_gradient, found);
      return;
    }
    const auto bins = decoded(run);
    if (by_p) {
      gradient.template by<side::p>(bins, p_sum, found);
      run.write(views.p_gradient, found);
    }
    if (by_q) {
      gradient.template by<side::q>(bins, q_sum, found);
      run.write(views.q_gradient, found);
    }
  });
}

template <class T, class Slopes>
void launch_for(const device& gpu, const gradient_job& job, Slopes slopes) {
  // Enough for a thread to repay setting its row up.
  constexpr int thread_bins = 32;
  const std::int64_t bins = job.p.columns;
  const std::int64_t part_bins =
      Slopes::centred ? equal_parts(bins, gpu.tuned().row_gradient_bins) : bins;
  // Only threads whose runs are in step take neighbouring bins, so a group has at least two.
  const unsigned group = std::bit_ceil<unsigned>(std::clamp<std::int64_t>(
      ceil_div(std::min(bins, part_bins), thread_bins), 2, largest_gradient_block));
  const gradient_layout layout{std::countr_zero(group),
                               static_cast<unsigned>(ceil_div(bins, part_bins)), part_bins};
  const unsigned blocks = ceil_div(job.p.rows, largest_gradient_block / group) * layout.parts;
  differentiate<T><<<blocks, largest_gradient_block, 0, gpu.stream()>>>(
      job, slopes, measure::result_scale::of(job), layout);
  check_launch("starting to differentiate rows");
}

}  // namespace

template <class T>
void launch_gradient(const device& gpu, const gradient_job& job) {
  measure::visit_slopes<T>(job.measure, [&](auto slopes) { launch_for<T>(gpu, job, slopes); });
}

template void launch_gradient<float>(const device&, const gradient_job&);
template void launch_gradient<double>(const device&, const gradient_job&);

}  // namespace kullback::cuda::rowwise
