// A gradient in device memory is one launch. What lies in host memory goes in slabs of whole rows.

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/rowwise/host_results.hpp"
#include "kernels/cuda/rowwise/launch.hpp"

namespace kullback::cuda {
namespace rowwise {
namespace {

template <class T>
void differentiate_slabs(workspace& kept, const gradient_job& job) {
  const call_scope scope(kept);
  device& gpu = *kept.gpu;
  // Work on the caller's stream may still be writing pinned inputs.
  gpu.synchronize();
  // Two slabs of each input are held, and one of each gradient.
  constexpr double slabs_held = 6;
  const double row_bytes = job.p.columns * sizeof(T) + sizeof(saved_row);
  const double granted =
      gpu.claim(slabs_held * std::min<double>(gpu.tuned().slab_bytes, row_bytes * job.p.rows));
  const auto slab_rows = std::max<std::int64_t>(1, granted / slabs_held / row_bytes);
  host_results results(kept);
  for (std::int64_t first = 0; first < job.p.rows; first += slab_rows) {
    const std::int64_t rows = std::min(slab_rows, job.p.rows - first);
    const auto upload = [&](int side, const any_input& all) {
      return kept.inputs.upload(side, all.slice(first, rows));
    };
    const gradient_job slab{{job, upload(0, job.p), upload(1, job.q)},
                            as_saved<const saved_row>(upload(2, as_doubles(job.saved))),
                            upload(3, job.upstream),
                            results.stand_in(0, rows_of(job.p_gradient, first, rows)),
                            results.stand_in(1, rows_of(job.q_gradient, first, rows))};
    kept.inputs.wait();
    launch_gradient<T>(gpu, slab);
    results.collect();
    gpu.report_progress(first + rows, job.p.rows);
  }
}

}  // namespace
}  // namespace rowwise

template <class T>
void cuda_histograms<T>::gradient(const gradient_job& job) {
  const device_scope scope(*kept_->gpu);
  const any_input saved = rowwise::as_doubles(job.saved);
  check_location("p", job.p);
  check_location("q", job.q);
  check_location("saved", saved);
  check_location("upstream", job.upstream);
  check_location("the gradient by p", job.p_gradient);
  check_location("the gradient by q", job.q_gradient);
  if (rowwise::are_resident({job.p, job.q, saved, job.upstream, job.p_gradient, job.q_gradient})) {
    rowwise::launch_gradient<T>(*kept_->gpu, job);
  } else {
    rowwise::differentiate_slabs<T>(*kept_, job);
  }
}

template void cuda_histograms<float>::gradient(const gradient_job&);
template void cuda_histograms<double>::gradient(const gradient_job&);

}  // namespace kullback::cuda
