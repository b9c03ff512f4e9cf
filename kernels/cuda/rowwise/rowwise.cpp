// Cuts a row-wise job into slabs, each one launch, and moves what lies in host memory. A job in
// device memory is usually one slab, with one wait at its end to learn of bad rows. One that is not
// checked is a single launch, which needs no memory and no wait.

#include <utility>

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/rowwise/host_results.hpp"
#include "kernels/cuda/rowwise/launch.hpp"

namespace kullback::cuda {
namespace rowwise {
namespace {

// Of each input. It keeps the grid within 32 bits.
constexpr std::int64_t device_slab_bytes = std::int64_t{16} << 30;
// Of a column-major input, a slab takes at least this much of each column.
constexpr std::int64_t least_column_bytes = 64;

/// A job in device memory, with each row in one block or less.
template <class T>
void launch_whole_rows(const device& gpu, const rowwise_job& job, bad_rows bad) {
  if (takes_logit_kernel<T>(job, job.p.columns, true)) {
    launch_logits(gpu, job, segment_range::whole_rows(job), bad);
  } else if (job.p.columns <= tile_shape<T>(gpu.tuned()).values) {
    launch<T>::short_rows(gpu, job, bad);
  } else {
    launch<T>::segments(gpu, job, segment_range::whole_rows(job), bad);
  }
}

template <class T>
class call {
 public:
  call(workspace& kept, const rowwise_job& job)
      : gpu_(*kept.gpu), kept_(kept), job_(job), tile_(gpu_.tuned()), results_(kept) {}

  void run() {
    // Work on the caller's stream may still be writing pinned inputs.
    if (uploads()) gpu_.synchronize();
    size_slabs();

    lowest_bad_ = kept_.lowest_bad.reserve<unsigned long long>(2);
    if (!std::exchange(kept_.lowest_bad_is_clear, false)) gpu_.fill(lowest_bad_, 0xff, 2);

    for (std::int64_t first = 0; first < job_.p.rows; first += slab_rows_) {
      const std::int64_t rows = std::min(slab_rows_, job_.p.rows - first);
      if (job_.p.columns <= segment_bins_) {
        launch_whole_rows<T>(gpu_, with_results(next_slab(first, rows, 0, job_.p.columns), first),
                             bad_from(first));
      } else {
        compare_in_segments(first, rows);
      }
    }

    unsigned long long lowest[2];
    gpu_.copy(lowest, lowest_bad_, 2);
    results_.collect();
    if (lowest[0] != bad_rows::none)
      refuse_row(gpu_, kept_.results[0], "p", job_.p, lowest[0], job_.p_format);
    if (lowest[1] != bad_rows::none)
      refuse_row(gpu_, kept_.results[0], "q", job_.q, lowest[1], job_.q_format);
    kept_.lowest_bad_is_clear = true;
  }

 private:
  bool uploads() const { return !are_resident({job_.p, job_.q, job_.mask}); }
  bad_rows bad_from(std::int64_t first) const {
    return {job_.check ? lowest_bad_ : nullptr, first};
  }

  // A tile of a few long rows would use little of each sector of a column-major input.
  bool packs(const any_input& input) const {
    const std::int64_t column_bytes = tile_.rows(job_.p.columns) * size_of(input.type);
    return lies_by_column(input) && column_bytes < gpu_.tuned().row_unpacked_column_bytes;
  }

  std::int64_t longest_segment() const {
    if (facts_.defers) return job_.p.columns;
    if (takes_logit_kernel<T>(job_, job_.p.columns, job_.p.columns <= logit_segment_bins))
      return logit_segment_bins;
    if (facts_.chains) return usual_segment_bins;
    // One chunk stays on the chip between the passes, and a few more in the cache.
    const std::int64_t held = tile_.values;
    return std::min(usual_segment_bins,
                    held * ceil_div(job_.p.columns, held * segmented_rows::merged_at_once));
  }

  // Two small slabs of each input and one of results are held at once, perhaps packed copies,
  // and summaries of segments.
  void size_slabs() {
    constexpr double input_per_summary_byte = 32, smallest_claim = 4096;
    const std::int64_t bins = job_.p.columns;
    const std::int64_t size = std::max(size_of(job_.p.type), size_of(job_.q.type));
    const double slabs_held = 6 + packs(job_.p) + packs(job_.q);
    const auto small_bytes = static_cast<double>(gpu_.tuned().slab_bytes);
    const std::int64_t result_bytes =
        size_of(job_.out.type) + (job_.saved.data != nullptr ? sizeof(saved_row) : 0);
    const double bytes = static_cast<double>(job_.p.rows) * std::max(bins * size, result_bytes);
    const double wanted = std::max(
        {slabs_held * std::min(bytes, small_bytes),
         std::min<double>(bytes, device_slab_bytes) / input_per_summary_byte, smallest_claim});
    const double granted = gpu_.claim(wanted);
    const auto values_in = [&](double usual, double affordable) {
      const double slab = granted < wanted ? std::min(usual, affordable) : usual;
      return std::max<std::int64_t>(
          facts_.defers ? bins : tile_.values,
          std::min(static_cast<std::int64_t>(slab / size), gpu_.terms_per_report<T>()));
    };
    const std::int64_t small = values_in(small_bytes, granted / slabs_held);
    // One row from the host that is compared with many need not come in pieces.
    const auto streams = [&](const any_input& input) {
      return packs(input) ||
             (input.device == host_memory && (input.row_stride != 0 || bins > small));
    };
    slab_values_ = streams(job_.p) || streams(job_.q)
                       ? small
                       : values_in(device_slab_bytes, granted * input_per_summary_byte / 2);
    const std::int64_t longest = std::min(longest_segment(), slab_values_);
    segment_bins_ = bins <= longest ? bins : equal_parts(bins, longest / 32 * 32);

    std::int64_t step = 1;
    if (lies_by_column(job_.p) || lies_by_column(job_.q))
      step = std::min(least_column_bytes / size, slab_values_ / segment_bins_);
    slab_rows_ = std::min(std::max(step, slab_values_ / bins / step * step), job_.p.rows);
    if (!are_resident({job_.out, job_.mask, as_doubles(job_.saved)}))
      slab_rows_ = std::min(slab_rows_, ceil_div(small * size, result_bytes));
  }

  void compare_in_segments(std::int64_t first, std::int64_t rows) {
    const std::int64_t bins = job_.p.columns;
    segmented_rows all{rows, ceil_div(bins, segment_bins_), nullptr};
    all.summaries = kept_.summaries.reserve<measure::chunk_summary>(all.tree_size());

    const bool split = slab_rows_ * bins > slab_values_;
    const std::int64_t slab_bins =
        split ? slab_values_ / slab_rows_ / segment_bins_ * segment_bins_ : bins;
    rowwise_job slab;
    const auto for_each_slab = [&](const auto& work) {
      for (std::int64_t bin = 0; bin < bins; bin += slab_bins) {
        const std::int64_t count = std::min(slab_bins, bins - bin);
        slab = next_slab(first, rows, bin, count);
        work(segment_range{all, segment_bins_, bin / segment_bins_,
                           static_cast<unsigned>(ceil_div(count, segment_bins_)), pass::totals});
      }
    };
    const auto making = [&](pass step, const measure::chunk_summary* totals = nullptr) {
      return [&, step, totals](segment_range range) {
        range.first_pass = step;
        range.totals = totals;
        if (takes_logit_kernel<T>(slab, bins, false)) return launch_logits(gpu_, slab, range, {});
        launch<T>::segments(gpu_, slab, range, {});
      };
    };
    const auto making_terms = [&] {
      return making(pass::terms, launch_merge(gpu_, slab, all, {}));
    };

    if (facts_.chains) {
      for_each_slab(making(pass::chained));
    } else if (split) {
      passes_ = 2;
      for_each_slab(making(pass::totals));
      for_each_slab(making_terms());
    } else {
      for_each_slab([&](const segment_range& range) {
        if (launch<T>::held_segments(gpu_, slab, range, kept_.arrivals)) return;
        making(pass::totals)(range);
        making_terms()(range);
      });
    }
    launch_merge(gpu_, with_results(slab, first), all, bad_from(first));
  }

  // Uploads a slab while the one before is worked on, then ends that one. It has no outputs yet.
  rowwise_job next_slab(std::int64_t row, std::int64_t rows, std::int64_t bin, std::int64_t bins) {
    const bool same = same_rows(job_.p, job_.q);
    rowwise_job slab{{job_, kept_.inputs.upload(0, job_.p.block(row, rows, bin, bins)), {}}};
    if (!same) slab.q = kept_.inputs.upload(1, job_.q.block(row, rows, bin, bins));
    if (job_.mask.data != nullptr) slab.mask = kept_.inputs.upload(2, job_.mask.slice(row, rows));
    if (values_started_ > 0) {
      if (uploads() || results_.owes()) results_.collect();
      gpu_.report_progress(values_started_, passes_ * job_.p.rows * job_.p.columns);
    }
    kept_.inputs.wait();
    values_started_ += rows * bins;

    const auto in_rows = [&](int side, const any_input& piece) {
      if (!packs(piece)) return piece;
      const std::int64_t pitch = round_up(bins, 32 / size_of(piece.type));
      char* memory = kept_.packed[side].reserve<char>(rows * pitch * size_of(piece.type));
      return pack_rows(gpu_, piece, memory, pitch);
    };
    slab.p = in_rows(0, slab.p);
    slab.q = same ? slab.p : in_rows(1, slab.q);
    return slab;
  }

  rowwise_job with_results(rowwise_job slab, std::int64_t first) {
    slab.out = results_.stand_in(0, job_.out.slice(first, slab.p.rows));
    if (job_.saved.data != nullptr) {
      slab.saved = as_saved<saved_row>(
          results_.stand_in(1, as_doubles(job_.saved).slice(first, slab.p.rows)));
    }
    return slab;
  }

  device& gpu_;
  workspace& kept_;
  const rowwise_job& job_;
  tile_shape<T> tile_;
  host_results results_;
  measure::measure_facts facts_ = measure::measure_facts::of(job_.measure);
  std::int64_t slab_rows_ = 0;
  std::int64_t slab_values_ = 0;
  std::int64_t segment_bins_ = 0;
  std::int64_t values_started_ = 0;
  int passes_ = 1;
  unsigned long long* lowest_bad_ = nullptr;
};

bool is_captured(const device& gpu) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(gpu.stream(), &status), "asking about the stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace
}  // namespace rowwise

template <class T>
void cuda_histograms<T>::rowwise(const rowwise_job& job) {
  const device_scope scope(*kept_->gpu);
  const any_input saved = rowwise::as_doubles(job.saved);
  check_location("p", job.p);
  check_location("q", job.q);
  check_location("out", job.out);
  check_location("mask", job.mask);
  check_location("saved", saved);
  if (rowwise::are_resident({job.p, job.q, job.out, job.mask, saved}) &&
      (!job.check || rowwise::is_captured(*kept_->gpu))) {
    return rowwise::launch_whole_rows<T>(*kept_->gpu, job, {});
  }
  const call_scope whole_call(*kept_);
  rowwise::call<T>(*kept_, job).run();
}

template void cuda_histograms<float>::rowwise(const rowwise_job&);
template void cuda_histograms<double>::rowwise(const rowwise_job&);

}  // namespace kullback::cuda
