// Cuts the tests into slabs, each one launch, and moves what lies in host memory.

#include "kernels/bad_counts.hpp"
#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/significance/launch.hpp"
#include "kernels/cuda/uploader.hpp"

namespace kullback::cuda {
namespace {

class cuda_significance final : public significance_kernels {
 public:
  explicit cuda_significance(std::shared_ptr<device> gpu) : gpu_(std::move(gpu)) {}

  void test(const significance_job& job) override {
    const device_scope scope(*gpu_);
    check_location("p", job.p.data, job.p.device);
    check_location("q", job.q.data, job.q.device);
    for (const vector_view<double> out : {job.noise_floor, job.lower, job.p_value})
      check_location("out", out.data, out.device);
    const std::int64_t step = slab_rows(job);
    unsigned long long* const lowest_bad = cleared_findings();
    for (std::int64_t first = 0; first < job.p.rows; first += step) {
      if (first > 0) gpu_->report_progress(first, job.p.rows);
      test_slab(job, first, std::min(step, job.p.rows - first), lowest_bad);
    }
    const auto [p_row, q_row] = findings(lowest_bad);
    if (p_row != none) refuse("p", job.p, static_cast<std::int64_t>(p_row), false);
    if (q_row != none) refuse("q", job.q, static_cast<std::int64_t>(q_row), job.model);
  }

  bool q_values(vector_view<const double> p_values, vector_view<double> out) override {
    const device_scope scope(*gpu_);
    check_location("p_values", p_values.data, p_values.device);
    check_location("out", out.data, out.device);
    gpu_->claim(3.0 * sizeof(double) * static_cast<double>(out.size));
    unsigned long long* const lowest_bad = cleared_findings();
    launch_q_values(*gpu_, p_values, out, results_, lowest_bad);
    return findings(lowest_bad)[0] == none;
  }

 private:
  static constexpr unsigned long long none = ~0ULL;

  std::int64_t slab_rows(const significance_job& job) {
    // A bin takes a term for each of its likely counts, and a warp takes as long over a few bins.
    constexpr std::int64_t terms_per_bin = 64, least_bins = 32;
    const std::int64_t bins = job.p.columns;
    const std::int64_t rows = std::min(
        job.p.rows, gpu_->terms_per_report<double>() / terms_per_bin / std::max(bins, least_bins));
    // Two slabs of each input are held, and one of results.
    const std::int64_t uploads = (job.p.device == host_memory) + (job.q.device == host_memory);
    const auto row_bytes = static_cast<double>((2 * uploads * bins + 3) * sizeof(double));
    const double wanted = std::min(static_cast<double>(rows) * row_bytes,
                                   4 * static_cast<double>(gpu_->tuned().slab_bytes));
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(gpu_->claim(wanted) / row_bytes));
  }

  void test_slab(const significance_job& job, std::int64_t first, std::int64_t rows,
                 unsigned long long* lowest_bad) {
    significance_job slab = job;
    slab.p = inputs_.upload(0, job.p.slice(first, rows));
    slab.q = inputs_.upload(1, job.q.slice(first, rows));
    inputs_.wait();
    // The next upload takes the place of the slab before this one.
    if (job.p.device == host_memory || job.q.device == host_memory) gpu_->synchronize();

    const bool downloads = job.p_value.device == host_memory;
    double* const made = downloads ? results_.reserve<double>(3 * rows) : nullptr;
    constexpr std::array fields{&significance_job::noise_floor, &significance_job::lower,
                                &significance_job::p_value};
    for (int field = 0; field < 3; ++field) {
      vector_view<double>& out = slab.*fields[field];
      out = downloads ? vector_view<double>{made + field * rows, rows}
                      : vector_view<double>{&out[first], rows, out.stride};
    }
    launch_tests(*gpu_, slab, first, lowest_bad);
    if (!downloads) return;
    fetched_.resize(3 * rows);
    gpu_->copy(fetched_.data(), made, 3 * rows);
    gpu_->synchronize();
    for (int field = 0; field < 3; ++field) {
      for (std::int64_t row = 0; row < rows; ++row)
        (job.*fields[field])[first + row] = fetched_[field * rows + row];
    }
  }

  unsigned long long* cleared_findings() {
    auto* const lowest_bad = findings_.reserve<unsigned long long>(2);
    gpu_->fill(lowest_bad, 0xff, 2);
    return lowest_bad;
  }

  std::array<unsigned long long, 2> findings(const unsigned long long* lowest_bad) const {
    std::array<unsigned long long, 2> found{};
    gpu_->copy(found.data(), lowest_bad, 2);
    gpu_->synchronize();
    return found;
  }

  [[noreturn]] void refuse(std::string_view name, matrix_view<const double> rows, std::int64_t row,
                           bool is_model) {
    vector_view<const double> values = rows.row(row);
    if (values.device != host_memory) {
      double* const packed = results_.reserve<double>(values.size);
      pack_rows(*gpu_, rows.slice(row, 1), packed, values.size);
      fetched_.resize(values.size);
      gpu_->copy(fetched_.data(), packed, values.size);
      gpu_->synchronize();
      values = {fetched_.data(), values.size};
    }
    check_counts(name, rows.row_stride == 0 ? 0 : row, values, is_model);
    refuse_changing_input();
  }

  std::shared_ptr<device> gpu_;
  uploader inputs_;
  buffer results_, findings_;
  std::vector<double> fetched_;
};

}  // namespace

std::unique_ptr<significance_kernels> make_significance_kernels(std::shared_ptr<device> gpu) {
  return std::make_unique<cuda_significance>(std::move(gpu));
}

}  // namespace kullback::cuda
