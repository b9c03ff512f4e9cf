// Cuts a row-wise job into slabs, each one launch, and moves what lies in host memory. A job in
// device memory is usually one slab, with one wait at its end to learn of bad rows.

#include <utility>

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/packing.hpp"
#include "kernels/cuda/rowwise/launch.hpp"
#include "kernels/cuda/workspace.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cuda {
namespace rowwise {
namespace {

// Of each input. It keeps the grid within 32 bits.
constexpr std::int64_t device_slab_bytes = std::int64_t{16} << 30;
// Of a column-major input, a slab takes at least this much of each column.
constexpr std::int64_t least_column_bytes = 64;

template <class T>
class call {
 public:
  call(workspace& kept, const rowwise_job<T>& job)
      : gpu_(*kept.gpu), kept_(kept), job_(job), tile_(gpu_.tuned()) {}

  void run() {
    check_location("p", job_.p.data, job_.p.device);
    check_location("q", job_.q.data, job_.q.device);
    check_location("out", job_.out.data, job_.out.device);
    // Work on the caller's stream may still be writing pinned inputs.
    if (uploads()) gpu_.synchronize();
    size_slabs();

    lowest_bad_ = kept_.lowest_bad.reserve<unsigned long long>(2);
    if (!std::exchange(kept_.lowest_bad_is_clear, false)) gpu_.fill(lowest_bad_, 0xff, 2);

    for (std::int64_t first = 0; first < job_.out.size; first += slab_rows_) {
      const std::int64_t rows = std::min(slab_rows_, job_.out.size - first);
      if (job_.p.columns <= tile_.values) {
        compare_short_rows(first, rows);
      } else {
        compare_long_rows(first, rows);
      }
    }

    unsigned long long lowest[2];
    gpu_.copy(lowest, lowest_bad_, 2);
    collect();
    if (lowest[0] != bad_rows::none)
      refuse_row(gpu_, kept_.results, "p", job_.p, lowest[0], job_.format);
    if (lowest[1] != bad_rows::none)
      refuse_row(gpu_, kept_.results, "q", job_.q, lowest[1], job_.format);
    kept_.lowest_bad_is_clear = true;
  }

 private:
  bool uploads() const { return job_.p.device == host_memory || job_.q.device == host_memory; }

  // A tile of a few long rows would use little of each sector of a column-major input.
  bool packs(matrix_view<const T> input) const {
    const std::int64_t column_bytes = tile_.rows(job_.p.columns) * sizeof(T);
    return lies_by_column(input) && column_bytes < gpu_.tuned().row_unpacked_column_bytes;
  }

  // Two small slabs of each input and one of results are held at once, perhaps packed copies,
  // and summaries of chunks.
  void size_slabs() {
    constexpr double input_per_summary_byte = 32, smallest_claim = 4096;
    const std::int64_t bins = job_.p.columns;
    const double slabs_held = 6 + packs(job_.p) + packs(job_.q);
    const auto small_bytes = static_cast<double>(gpu_.tuned().slab_bytes);
    const double bytes = static_cast<double>(job_.out.size) * bins * sizeof(T);
    const double wanted = std::max(
        {slabs_held * std::min(bytes, small_bytes),
         std::min<double>(bytes, device_slab_bytes) / input_per_summary_byte, smallest_claim});
    const double granted = gpu_.claim(wanted);
    const auto values_in = [&](double usual, double affordable) {
      const double slab = granted < wanted ? std::min(usual, affordable) : usual;
      return std::max<std::int64_t>(
          tile_.values,
          std::min(static_cast<std::int64_t>(slab / sizeof(T)), gpu_.terms_per_report<T>()));
    };
    const std::int64_t small = values_in(small_bytes, granted / slabs_held);
    // One row from the host that is compared with many need not come in pieces.
    const auto streams = [&](matrix_view<const T> input) {
      return packs(input) ||
             (input.device == host_memory && (input.row_stride != 0 || bins > small));
    };
    slab_values_ = streams(job_.p) || streams(job_.q)
                       ? small
                       : values_in(device_slab_bytes, granted * input_per_summary_byte / 2);

    std::int64_t step = 1;
    if (lies_by_column(job_.p) || lies_by_column(job_.q))
      step = std::min<std::int64_t>(least_column_bytes / sizeof(T), slab_values_ / tile_.values);
    slab_rows_ = std::min(std::max(step, slab_values_ / bins / step * step), job_.out.size);
    if (job_.out.device == host_memory) slab_rows_ = std::min(slab_rows_, small);
  }

  void compare_short_rows(std::int64_t first, std::int64_t rows) {
    rowwise_job<T> slab = next_slab(first, rows, 0, job_.p.columns);
    slab.out = results_for(first, rows);
    launch<T>::short_rows(gpu_, slab, {lowest_bad_, first});
  }

  void compare_long_rows(std::int64_t first, std::int64_t rows) {
    const std::int64_t bins = job_.p.columns;
    const int chunk_bins = tile_.chunk_bins(bins);
    chunked_rows all{rows, ceil_div(bins, chunk_bins), nullptr};
    all.summaries = kept_.summaries.reserve<measure::chunk_summary>(all.tree_size());

    const bool split = slab_rows_ * bins > slab_values_;
    const std::int64_t slab_bins =
        split ? slab_values_ / slab_rows_ / chunk_bins * chunk_bins : bins;
    const auto for_each_slab = [&](const auto& work) {
      for (std::int64_t bin = 0; bin < bins; bin += slab_bins) {
        const std::int64_t count = std::min(slab_bins, bins - bin);
        work(next_slab(first, rows, bin, count),
             chunk_range{all, chunk_bins, bin / chunk_bins,
                         static_cast<unsigned>(ceil_div(count, chunk_bins))});
      }
    };
    const auto summarising = [&](const measure::chunk_summary* totals, bool terms) {
      return [this, totals, terms](const rowwise_job<T>& slab, const chunk_range& range) {
        launch<T>::chunks(gpu_, slab, range, totals, terms);
      };
    };
    const auto merge_into = [&](vector_view<T> out) {
      rowwise_job<T> whole = job_;
      whole.out = out;
      return launch<T>::merge(gpu_, whole, all, {lowest_bad_, first});
    };

    if (measure::measure_facts::of(job_.measure).chains) {
      for_each_slab(summarising(nullptr, true));
    } else if (split) {
      passes_ = 2;
      for_each_slab(summarising(nullptr, false));
      for_each_slab(summarising(merge_into({}), true));
    } else {
      for_each_slab([&](const rowwise_job<T>& slab, const chunk_range& range) {
        if (launch<T>::held_chunks(gpu_, slab, range, kept_.arrivals)) return;
        summarising(nullptr, false)(slab, range);
        summarising(merge_into({}), true)(slab, range);
      });
    }
    merge_into(results_for(first, rows));
  }

  // Uploads a slab while the one before is worked on, then ends that one.
  rowwise_job<T> next_slab(std::int64_t row, std::int64_t rows, std::int64_t bin,
                           std::int64_t bins) {
    const auto upload = [&](int side, matrix_view<const T> all) {
      return kept_.inputs.upload<T>(
          side, {&all(row, bin), rows, bins, all.row_stride, all.column_stride, all.device});
    };
    rowwise_job<T> slab = job_;
    slab.p = upload(0, job_.p);
    if (!same_rows(job_.p, job_.q)) slab.q = upload(1, job_.q);
    if (values_started_ > 0) {
      if (uploads() || owed_.size > 0) collect();
      gpu_.report_progress(values_started_, passes_ * job_.p.rows * job_.p.columns);
    }
    kept_.inputs.wait();
    values_started_ += rows * bins;

    const auto in_rows = [&](int side, matrix_view<const T> piece) {
      if (!packs(piece)) return piece;
      const std::int64_t pitch = round_up(bins, 8);
      return pack_rows(gpu_, piece, kept_.packed[side].reserve<T>(rows * pitch), pitch);
    };
    slab.p = in_rows(0, slab.p);
    slab.q = same_rows(job_.p, job_.q) ? slab.p : in_rows(1, slab.q);
    return slab;
  }

  // Where a kernel is to write these rows' results.
  vector_view<T> results_for(std::int64_t first, std::int64_t rows) {
    const vector_view<T> out{&job_.out[first], rows, job_.out.stride, job_.out.device};
    if (out.device != host_memory) return out;
    owed_ = out;
    return {kept_.results.reserve<T>(rows), rows};
  }

  // Waits for the GPU, and brings any results that are owed to the host.
  void collect() {
    const vector_view<T> out = std::exchange(owed_, {});
    std::vector<T> dense(out.stride == 1 ? 0 : out.size);
    gpu_.copy(dense.empty() ? out.data : dense.data(), kept_.results.reserve<T>(out.size),
              out.size);
    gpu_.synchronize();
    for (std::int64_t index = 0; index < std::ssize(dense); ++index) out[index] = dense[index];
  }

  device& gpu_;
  workspace& kept_;
  const rowwise_job<T>& job_;
  tile_shape<T> tile_;
  std::int64_t slab_rows_ = 0;
  std::int64_t slab_values_ = 0;
  std::int64_t values_started_ = 0;
  int passes_ = 1;
  unsigned long long* lowest_bad_ = nullptr;
  vector_view<T> owed_;
};

}  // namespace
}  // namespace rowwise

template <class T>
void cuda_histograms<T>::rowwise(const rowwise_job<T>& job) {
  const call_scope scope(*kept_);
  rowwise::call<T>(*kept_, job).run();
}

template void cuda_histograms<float>::rowwise(const rowwise_job<float>&);
template void cuda_histograms<double>::rowwise(const rowwise_job<double>&);

}  // namespace kullback::cuda
