// Row-wise work is bound by memory, so it goes tile by tile: one pass checks and totals a tile,
// and a second, from the cache, sums its terms. A row's result depends on that row alone.

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/rowwise/long_rows.hpp"
#include "kernels/cpu/simd/rowwise/short_rows.hpp"

namespace kullback::cpu::KULLBACK_ISA {

template <class T>
void cpu_histograms<T>::rowwise(const rowwise_job& job) try {
  rowwise::call<T> shared(options_, job);
  if (job.p.columns <= tile_shape<T>::most_values && !rowwise::takes_logit_chunks<T>(job)) {
    compare_short_rows(shared);
  } else {
    compare_long_rows(shared);
  }
} catch (const bad_row&) {
  job.check_on_host();
  refuse_changing_input();
}

template void cpu_histograms<float>::rowwise(const rowwise_job&);
template void cpu_histograms<double>::rowwise(const rowwise_job&);

}  // namespace kullback::cpu::KULLBACK_ISA
