// Cuts a row-wise job into windows, each one launch, and moves what lies in host memory. A job in
// device memory is usually one window, with one wait at its end to learn of bad rows.

#include <utility>

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/rowwise/launch.hpp"
#include "kernels/cuda/rowwise/uploader.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/progress.hpp"

namespace kullback::cuda {
namespace rowwise {
namespace {

// Of each input. A window from the host is long beside the waits between windows, and small beside
// any card's memory. One on the device keeps the grid within 32 bits and progress reports coming.
constexpr std::int64_t host_window_bytes = std::int64_t{8} << 20;
constexpr std::int64_t device_window_bytes = std::int64_t{16} << 30;

// What a context keeps from call to call.
struct workspace {
  uploader inputs;
  buffer results, chunks, totals, arrivals, lowest_bad{buffer::lasting};
  bool lowest_bad_is_clear = false;
};

template <class T>
class call {
 public:
  call(device& gpu, workspace& kept, const rowwise_job<T>& job)
      : gpu_(gpu), kept_(kept), job_(job) {}
  call(const call&) = delete;
  call& operator=(const call&) = delete;

  // After a failure, nothing may go on reading the caller's memory.
  ~call() {
    if (!idle_) (void)cudaStreamSynchronize(gpu_.stream());
    kept_.inputs.rewind();
  }

  void run() {
    check_location("p", job_.p.data, job_.p.device);
    check_location("q", job_.q.data, job_.q.device);
    check_location("out", job_.out.data, job_.out.device);
    const bool uploads = job_.p.device == host_memory || job_.q.device == host_memory;
    // Work on the caller's stream may still be writing pinned inputs.
    if (uploads) gpu_.synchronize();
    size_windows();

    lowest_bad_ = kept_.lowest_bad.reserve<unsigned long long>(2);
    if (!std::exchange(kept_.lowest_bad_is_clear, false)) {
      fill(lowest_bad_, 0xff, 2 * sizeof(*lowest_bad_));
    }

    const std::int64_t bins = job_.p.columns;
    std::int64_t window_rows = std::max<std::int64_t>(1, window_values_ / bins);
    if (job_.out.device == host_memory) window_rows = std::min(window_rows, host_window_values_);
    for (std::int64_t first = 0; first < job_.out.size; first += window_rows) {
      const std::int64_t rows = std::min(window_rows, job_.out.size - first);
      if (bins <= tile_values<T>) {
        compare_short_rows(first, rows);
      } else {
        compare_long_rows(first, rows);
      }
    }

    unsigned long long lowest[2];
    gpu_.copy(lowest, lowest_bad_, 2);
    collect();
    if (lowest[0] != bad_rows::none) refuse("p", job_.p, lowest[0]);
    if (lowest[1] != bad_rows::none) refuse("q", job_.q, lowest[1]);
    kept_.lowest_bad_is_clear = true;
  }

 private:
  // Two host windows of each input and one of results are held at once, and summaries of chunks.
  void size_windows() {
    constexpr double windows_held = 6, input_per_summary_byte = 32, smallest_claim = 4096;
    const double bytes = static_cast<double>(job_.out.size) * job_.p.columns * sizeof(T);
    const double wanted = std::max(
        {windows_held * std::min<double>(bytes, host_window_bytes),
         std::min<double>(bytes, device_window_bytes) / input_per_summary_byte, smallest_claim});
    const double granted = gpu_.claim(wanted);
    const auto values_in = [&](double usual, double affordable) {
      const double window = granted < wanted ? std::min(usual, affordable) : usual;
      return std::max<std::int64_t>(tile_values<T>, static_cast<std::int64_t>(window / sizeof(T)));
    };
    host_window_values_ = values_in(host_window_bytes, granted / windows_held);
    window_values_ = streams(job_.p) || streams(job_.q)
                         ? host_window_values_
                         : values_in(device_window_bytes, granted * input_per_summary_byte / 2);
  }

  // Whether an input must come in pieces. One row that is compared with many need not.
  bool streams(matrix_view<const T> input) const {
    return input.device == host_memory &&
           (input.row_stride != 0 || input.columns > host_window_values_);
  }

  void fill(void* target, int byte, std::size_t bytes) const {
    check(cudaMemsetAsync(target, byte, bytes, gpu_.stream()), "clearing memory");
  }

  void compare_short_rows(std::int64_t first, std::int64_t rows) {
    rowwise_job<T> window = next_window(first, rows, 0, job_.p.columns);
    window.out = results_for(first, rows);
    launch<T>::short_rows(gpu_, window, {lowest_bad_, first});
  }

  void compare_long_rows(std::int64_t first, std::int64_t rows) {
    // Chunks of equal length, in whole cache lines.
    const std::int64_t bins = job_.p.columns;
    const int chunk_bins = ceil_div(ceil_div(bins, ceil_div(bins, tile_values<T>)), 32) * 32;
    chunked_rows all{rows, ceil_div(bins, chunk_bins), chunk_bins, nullptr, nullptr, nullptr};
    all.chunks = kept_.chunks.reserve<measure::chunk_summary>(rows * all.chunks_per_row);

    bool chains = false;
    measure::list::visit(
        job_.measure, [&]<class Measure>(Measure) { chains = measure::has_chain_rule<Measure>; });
    if (!chains) {
      all.totals = kept_.totals.reserve<measure::chunk_summary>(rows);
      all.arrivals = kept_.arrivals.reserve<unsigned>(rows + 1);
      fill(all.arrivals, 0, (rows + 1) * sizeof(unsigned));
    }

    const bool split = bins > window_values_;
    const std::int64_t window_bins = split ? window_values_ / chunk_bins * chunk_bins : bins;
    const auto pass = [&](passes wanted) {
      for (std::int64_t bin = 0; bin < bins; bin += window_bins) {
        const rowwise_job<T> window =
            next_window(first, rows, bin, std::min(window_bins, bins - bin));
        launch<T>::chunks(gpu_, window, all, bin / chunk_bins, wanted);
      }
    };
    passes_ = split && !chains ? 2 : 1;
    pass(chains ? passes::chained : split ? passes::totals : passes::totals_then_terms);
    if (passes_ == 2) pass(passes::terms);

    rowwise_job<T> whole = job_;
    whole.out = results_for(first, rows);
    launch<T>::finish(gpu_, whole, all, {lowest_bad_, first});
  }

  // Uploads a window while the one before is worked on, then ends that one.
  rowwise_job<T> next_window(std::int64_t row, std::int64_t rows, std::int64_t bin,
                             std::int64_t bins) {
    const auto upload = [&](int side, matrix_view<const T> all) {
      return kept_.inputs.upload<T>(
          side, {&all(row, bin), rows, bins, all.row_stride, all.column_stride, all.device});
    };
    rowwise_job<T> window = job_;
    window.p = upload(0, job_.p);
    window.q = job_.one_input() ? window.p : upload(1, job_.q);
    if (values_started_ > 0) {
      collect();
      report_progress(gpu_.options(), values_started_, passes_ * job_.p.rows * job_.p.columns);
    }
    kept_.inputs.wait();
    values_started_ += rows * bins;
    idle_ = false;
    return window;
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
    idle_ = true;
    for (std::int64_t index = 0; index < std::ssize(dense); ++index) out[index] = dense[index];
  }

  [[noreturn]] void refuse(std::string_view name, matrix_view<const T> input, std::int64_t row) {
    refuse_row(gpu_, kept_.results, name, input, row, job_.format);
  }

  device& gpu_;
  workspace& kept_;
  const rowwise_job<T>& job_;
  std::int64_t host_window_values_ = 0;
  std::int64_t window_values_ = 0;
  std::int64_t values_started_ = 0;
  int passes_ = 1;
  unsigned long long* lowest_bad_ = nullptr;
  vector_view<T> owed_;
  bool idle_ = true;
};

class cuda_rowwise final : public rowwise_kernels {
 public:
  explicit cuda_rowwise(std::shared_ptr<device> gpu) : gpu_(std::move(gpu)) {}

  void run(const rowwise_job<float>& job) override { compare(job); }
  void run(const rowwise_job<double>& job) override { compare(job); }

 private:
  template <class T>
  void compare(const rowwise_job<T>& job) {
    const device_scope scope(*gpu_);
    call<T>(*gpu_, kept_, job).run();
  }

  std::shared_ptr<device> gpu_;
  workspace kept_;
};

}  // namespace
}  // namespace rowwise

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(std::shared_ptr<device> gpu) {
  return std::make_unique<rowwise::cuda_rowwise>(std::move(gpu));
}

}  // namespace kullback::cuda
