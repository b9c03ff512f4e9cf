// Gradients go piece by piece: a piece of each input is converted in the first-level cache, and its
// gradient leaves from there in the caller's type.

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/rowwise/input_block.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/measures/row_gradient.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace rowwise {
namespace {

using measure::side;

template <class T>
constexpr int piece_bins = tuning::gradient_piece_bytes / sizeof(T);

/// The sums of a row's slopes by p and by q.
using slope_sums = std::array<double, 2>;

/// Some bins of one row. Only its arithmetic is compiled for each measure.
template <class T>
struct piece {
  /// Reads them, and pads them with copies of the last to whole vectors.
  void read(const gradient_job& job, std::int64_t row, std::int64_t bin, std::int64_t end) {
    bins = static_cast<int>(std::min<std::int64_t>(piece_bins<T>, end - bin));
    for (const int which : {0, 1}) {
      const any_input part = (which == 0 ? job.p : job.q).block(row, 1, bin, bins);
      const pack<T> last = value_at<T>(part, 0, bins - 1);
      last.store(values[which] + (bins - 1) / lanes<T> * lanes<T>);
      copy_densely<T>(part, {values[which], 1, bins});
      size[which] = size_of(part.type);
      next[which] = {reinterpret_cast<std::uintptr_t>(part.data) + bins * size[which], 0};
    }
  }

  template <class Gradient>
  KULLBACK_HD auto decoded(const Gradient& gradient, int at) const {
    next[0].fetch(at * size[0]), next[1].fetch(at * size[1]);
    const pack<T> p[] = {pack<T>::load(values[0] + at)}, q[] = {pack<T>::load(values[1] + at)};
    return gradient.decode(p, q);
  }

  template <side Side, class Gradient>
  double sum_slopes(const Gradient gradient) const {
    pack<T> sum = 0;
    for (int at = 0; at < bins; at += lanes<T>) {
      const pack<T> slope = gradient.template slope<Side>(decoded(gradient, at)[0]);
      sum += select(pack<T>::iota() < bins - at, slope, 0);
    }
    return sum_of_lanes(sum);
  }

  template <side Side, class Gradient>
  void differentiate(const Gradient gradient, T sum) {
    for (int at = 0, end = bins; at < end; at += lanes<T>) {
      pack<T> found[1];
      gradient.template by<Side>(decoded(gradient, at), sum, found);
      found[0].store(result + at);
    }
  }

  alignas(64) T values[2][piece_bins<T>];
  alignas(64) T result[piece_bins<T>];
  upcoming next[2];
  std::size_t size[2];
  int bins;
};

template <class T, class Slopes>
class backward_pass {
  using gradient_type = measure::row_gradient<Slopes, pack<T>>;

 public:
  backward_pass(const gradient_job& job, Slopes slopes) : job_(job), slopes_(slopes) {}

  /// Of some bins of a row.
  slope_sums sum_slopes(std::int64_t row, std::int64_t first, std::int64_t end) const {
    measure::compensated_sum<double> by_p, by_q;
    if constexpr (!Slopes::centred) {
      if (flat(row).applies) return {};
      const gradient_type gradient = gradient_of(row);
      piece<T> part;
      for (std::int64_t bin = first; bin < end; bin += piece_bins<T>) {
        part.read(job_, row, bin, end);
        if (job_.p_gradient.data) by_p.add(part.template sum_slopes<side::p>(gradient));
        if (job_.q_gradient.data) by_q.add(part.template sum_slopes<side::q>(gradient));
      }
    }
    return {by_p.value, by_q.value};
  }

  void write(std::int64_t row, std::int64_t first, std::int64_t end, slope_sums sums) const {
    const measure::flat_gradient same = flat(row);
    const gradient_type gradient = gradient_of(row);
    piece<T> part;
    if (same.applies)
      std::fill_n(part.result, std::min<std::int64_t>(piece_bins<T>, end - first), same.value);
    for (std::int64_t bin = first; bin < end; bin += piece_bins<T>) {
      const std::int64_t bins = std::min<std::int64_t>(piece_bins<T>, end - bin);
      if (!same.applies) part.read(job_, row, bin, end);
      if (job_.p_gradient.data) {
        if (!same.applies) part.template differentiate<side::p>(gradient, sums[0]);
        store_row(part.result, job_.p_gradient.block(row, 1, bin, bins));
      }
      if (job_.q_gradient.data) {
        if (!same.applies) part.template differentiate<side::q>(gradient, sums[1]);
        store_row(part.result, job_.q_gradient.block(row, 1, bin, bins));
      }
    }
  }

 private:
  measure::flat_gradient flat(std::int64_t row) const {
    return {job_.saved[row], value_at(job_.upstream, row, 0)};
  }
  gradient_type gradient_of(std::int64_t row) const {
    return {slopes_, job_, scale_, job_.saved[row], value_at(job_.upstream, row, 0)};
  }

  const gradient_job& job_;
  Slopes slopes_;
  measure::result_scale scale_ = measure::result_scale::of(job_);
};

using summing = std::function<slope_sums(std::int64_t row, std::int64_t first, std::int64_t end)>;
using writing =
    std::function<void(std::int64_t row, std::int64_t first, std::int64_t end, slope_sums)>;

/// A task is some whole rows, or a part of a row that is very long.
void share_out(const context_options& options, std::int64_t rows, std::int64_t bins,
               const summing& sum_slopes, const writing& write) {
  constexpr std::int64_t part_bins = tuning::gradient_task_bins;
  if (bins <= part_bins) {
    // A row costs as much to set up as this many bins.
    constexpr std::int64_t setup_bins = 128;
    const std::int64_t per_task =
        std::clamp(rows / (tuning::tasks_per_thread * thread_count(options)),
                   ceil_div(part_bins / 16, bins + setup_bins), ceil_div(4 * part_bins, bins));
    return parallel_runs(options, rows, per_task, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t row = first; row < end; ++row)
        write(row, 0, bins, sum_slopes(row, 0, bins));
    });
  }
  std::vector<slope_sums> parts(ceil_div(bins, part_bins));
  for (std::int64_t row = 0; row < rows; ++row) {
    parallel_runs(options, bins, part_bins, [&](std::int64_t first, std::int64_t end) {
      parts[first / part_bins] = sum_slopes(row, first, end);
    });
    slope_sums sums{};
    for (const slope_sums& part : parts) sums = {sums[0] + part[0], sums[1] + part[1]};
    parallel_runs(options, bins, part_bins,
                  [&](std::int64_t first, std::int64_t end) { write(row, first, end, sums); });
  }
}

}  // namespace
}  // namespace rowwise

template <class T>
void cpu_histograms<T>::gradient(const gradient_job& job) {
  measure::visit_slopes<T>(job.measure, [&]<class Slopes>(Slopes slopes) {
    const rowwise::backward_pass<T, Slopes> pass(job, slopes);
    rowwise::share_out(
        options_, job.p.rows, job.p.columns,
        [&](auto... place) { return pass.sum_slopes(place...); },
        [&](auto... place) { pass.write(place...); });
  });
}

template void cpu_histograms<float>::gradient(const gradient_job&);
template void cpu_histograms<double>::gradient(const gradient_job&);

}  // namespace kullback::cpu::KULLBACK_ISA
