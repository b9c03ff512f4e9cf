#include "kernels/cuda/loader/staging.cuh"
#include "kernels/cuda/rowwise/segments.cuh"

namespace kullback::cuda::rowwise {
namespace {

constexpr int count = logits_per_thread, chunk_bins = 32 * count;

constexpr int staged_bytes(const any_input& input) {
  return chunk_bins * size_of(input.type) + piece_bytes;
}

/// One side's chunks on their way through shared memory, still in their stored type.
class logit_stream {
 public:
  __device__ logit_stream(const any_input& input, const segment& own, char* memory)
      : input_(input),
        first_(static_cast<const char*>(input.address(own.row, own.first_bin))),
        memory_(memory) {}

  /// Starts copying a chunk.
  __device__ __forceinline__ void fetch(std::int64_t bin, int bins) const {
    const int size = size_of(input_.type);
    if (input_.column_stride == 1)
      return copy_span(memory_, first_ + bin * size, bins * size, lane_index(), 32);
    const auto gather = [&]<class Bits>(Bits) {
      const auto* source = reinterpret_cast<const Bits*>(first_);
#pragma unroll 2
      for (int at = lane_index(); at < bins; at += 32)
        staged<Bits>()[at] = source[(bin + at) * input_.column_stride];
    };
    size == 2 ? gather(std::uint16_t{}) : gather(std::uint32_t{});
  }

  /// Gives each thread its logits of the chunk that has arrived, with empty bins beyond its end.
  __device__ __forceinline__ void take(int bins, float (&logits)[count]) const {
    visit_short_float(input_.type, [&]<class Stored>(Stored) {
      Stored* const own = staged<Stored>() + lane_index();
      if (bins < chunk_bins) {
#pragma unroll 1
        for (int at = chunk_bins - 32; at + lane_index() >= bins; at -= 32)
          own[at] = narrowed<Stored>(-math::infinity);
      }
#pragma unroll
      for (int k = 0; k < count; ++k) logits[k] = widened<float>(own[32 * k]);
    });
  }

 private:
  // A chunk is whole pieces, so all have the skew of the first.
  template <class Stored>
  __device__ Stored* staged() const {
    return reinterpret_cast<Stored*>(memory_ + skew_of(first_));
  }

  const any_input& input_;
  const char* first_;
  char* memory_;
};

using thread_logits = float[count];

/// Turns a chunk's logits into their gaps below the largest, and returns that, or 0 if all its bins
/// are empty.
__device__ __forceinline__ float make_gaps(thread_logits& logits) {
  float peak = logits[0];
#pragma unroll
  for (int k = 1; k < count; ++k) peak = fmaxf(peak, logits[k]);
  peak = warp_group(5).max(peak);
  if (!(peak > -float(math::infinity))) peak = 0;
#pragma unroll
  for (float& logit : logits) logit -= peak;
  return peak;
}

/// The sum of term(k) over the warp.
template <class Term>
__device__ __forceinline__ float chunk_sum(Term term) {
  float sum = 0;
#pragma unroll
  for (int k = 0; k < count; ++k) sum += term(k);
  return warp_group(5).sum(sum);
}

/// The passes of a block over its segment. A warp holds a chunk in registers while its next one
/// arrives. With one input, q is not read.
template <int Inputs>
class logit_walk {
 public:
  __device__ logit_walk(const rowwise_job& job, const segment& own)
      : job_(job),
        bins_(own.bins),
        warp_(warp_in_block()),
        p_(job.p, own, dynamic_shared_memory() + warp_ * warp_bytes(job)),
        q_(job.q, own, dynamic_shared_memory() + warp_ * warp_bytes(job) + staged_bytes(job.p)) {}

  static constexpr int warp_bytes(const rowwise_job& job) {
    return staged_bytes(job.p) + (Inputs == 2 ? staged_bytes(job.q) : 0);
  }

  /// Merges summarise(p's logits, q's) over the chunks. The first warp may read that on return.
  template <class Summarise>
  __device__ __forceinline__ const chunk_summary& operator()(pass step, Summarise summarise) const {
    __shared__ chunk_summary unmerged[largest_row_block / 32][32], of_warps[largest_row_block / 32];
    const int start = warp_ * chunk_bins, round = blockDim.x * count;
    fetch(start, math::min<std::int64_t>(chunk_bins, bins_ - start));
    int held = 0;
#pragma unroll 1
    for (std::int64_t first = start; first < bins_; first += round) {
      const int left = static_cast<int>(math::min<std::int64_t>(bins_ - first, round + chunk_bins));
      thread_logits p, q;
      await_copies(warp_group(5));
      p_.take(left, p);
      if (Inputs == 2) q_.take(left, q);
      __syncwarp();
      fetch(first + round, left - round);
      const chunk_summary chunk = summarise(p, q);
      if (lane_index() == 0) unmerged[warp_][held] = chunk;
      if (++held == 32 || (left <= round && held > 1)) {
        merge(unmerged[warp_], held, job_, step);
        held = 1;
      }
    }
    if (lane_index() == 0) of_warps[warp_] = held > 0 ? unmerged[warp_][0] : chunk_summary{};
    __syncthreads();
    if (warp_ == 0 && blockDim.x > 32) merge(of_warps, blockDim.x / 32, job_, step);
    return of_warps[0];
  }

 private:
  __device__ __forceinline__ void fetch(std::int64_t bin, int bins) const {
    if (bins <= 0) return;
    p_.fetch(bin, bins);
    if (Inputs == 2) q_.fetch(bin, bins);
  }

  const rowwise_job& job_;
  std::int64_t bins_;
  int warp_;
  logit_stream p_, q_;
};

__device__ __forceinline__ chunk_summary summarise_kl(thread_logits& p, thread_logits& q,
                                                      double inverse_temperature) {
  const auto rate = static_cast<float>(inverse_temperature);
  const math::rated_exp<float> exp(rate);
  const float p_peak = make_gaps(p), q_peak = make_gaps(q);
  thread_logits differences;
#pragma unroll
  for (int k = 0; k < count; ++k) differences[k] = p[k] - q[k];
  const float p_sum = chunk_sum([&](int k) { return p[k] = exp.flushed(p[k]); });
  const float q_sum = chunk_sum([&](int k) { return q[k] = exp.flushed(q[k]); });
  const measure::logit_kl<float> kl(p_sum, q_sum, rate);
  const float sum = chunk_sum([&](int k) { return kl.term(p[k], q[k], differences[k]); });
  return {{p_sum, p_peak},
          {q_sum, q_peak},
          kl.finish(p_sum > 0 && q_sum > 0 ? sum : 0, inverse_temperature)};
}

/// The entropy is log(sum) less the mean of the gaps over the temperature. Neither part is
/// negative.
__device__ __forceinline__ chunk_summary summarise_entropy(thread_logits& gaps, float rate) {
  const math::rated_exp<float> exp(rate);
  const float peak = make_gaps(gaps);
  thread_logits weights;
  const float sum = chunk_sum([&](int k) { return weights[k] = exp.flushed(gaps[k]); });
  const float moment = chunk_sum(
      [&](int k) { return weights[k] * fmaxf(gaps[k], std::numeric_limits<float>::lowest()); });
  const float entropy = math::log_ratio(sum, 1.0F) - math::quotient(moment * rate, sum);
  return {{sum, peak}, {sum, peak}, sum > 0 ? entropy : 0};
}

/// `kl` between long rows of logits, or with one input their entropy; or their segments' summaries.
/// For `reverse_kl`, the job's views come swapped.
///
/// Mapping: a block a segment, and a warp a chunk at a time.
/// Bound:   memory, though 16-bit logits come close to that of issuing instructions. Each is read
///          once.
template <int Inputs>
__global__ void __launch_bounds__(largest_row_block, resident_logit_blocks)
    compare_logits(const rowwise_job job, const segment_range range, bool swapped, bad_rows bad) {
  const segment own(job, range);
  if (own.skips(job, range)) return;
  const chunk_summary& found = logit_walk<Inputs>(
      job, own)(pass::chained, [&](thread_logits& p, thread_logits& q) {
    const double rate = job.p_format.inverse_temperature;
    return Inputs == 2 ? summarise_kl(p, q, rate) : summarise_entropy(p, static_cast<float>(rate));
  });
  if (threadIdx.x != 0) return;
  const row_total p_total = swapped ? found.q : found.p, q_total = swapped ? found.p : found.q;
  if (range.all.summaries != nullptr) {
    own.summaries(range)[own.index] = {p_total, q_total, found.sum};
  } else {
    write_result(job, own.row, p_total, q_total, fmax(found.sum, 0.) * job.units_per_nat, bad);
  }
}

/// The same for whole rows under a measure that takes no mass's log, so that one may underflow.
///
/// Bound: memory. Each logit is read twice, for the totals and for the terms.
__global__ void __launch_bounds__(largest_row_block, resident_logit_blocks)
    compare_masses_of_logits(const rowwise_job job, const segment_range range,
                             measure::finisher finish, bad_rows bad) {
  __shared__ chunk_summary whole;
  const segment own(job, range);
  if (own.skips(job, range)) return;
  const logit_walk<2> walk(job, own);
  const math::rated_exp<float> exp(static_cast<float>(job.p_format.inverse_temperature));
  const auto total_of = [&](thread_logits& logits) {
    const float peak = make_gaps(logits);
    return row_total{chunk_sum([&](int k) { return exp.flushed(logits[k]); }), peak};
  };
  const chunk_summary& totals = walk(pass::totals, [&](thread_logits& p, thread_logits& q) {
    return chunk_summary{total_of(p), total_of(q), 0};
  });
  if (threadIdx.x == 0) whole = totals;
  __syncthreads();

  const float p_peak = whole.p.shift, p_scale = measure::scale_of<float>(whole.p.sum);
  const float q_peak = whole.q.shift, q_scale = measure::scale_of<float>(whole.q.sum);
  const chunk_summary& terms = walk(pass::terms, [&](thread_logits& p, thread_logits& q) {
#pragma unroll
    for (int k = 0; k < count; ++k)
      p[k] = exp.flushed(p[k] - p_peak) * p_scale, q[k] = exp.flushed(q[k] - q_peak) * q_scale;
    float sum = 0;
    measure::visit_sum(job.measure, [&]<class Measure>(Measure chosen) {
      if constexpr (!measure::log_sides_of<Measure>().any())
        sum = chunk_sum([&](int k) { return chosen.term(p[k], q[k]); });
    });
    return chunk_summary{{}, {}, sum};
  });
  if (threadIdx.x == 0) write_result(job, own.row, whole.p, whole.q, finish(terms.sum), bad);
}

}  // namespace

void launch_logits(const device& gpu, const rowwise_job& job, const segment_range& range,
                   bad_rows bad) {
  const int warps = std::min<std::int64_t>(tile_shape<float>(gpu.tuned()).threads / 32,
                                           ceil_div(range.segment_bins, chunk_bins));
  const auto start = [&](auto kernel, int warp_bytes, const rowwise_job& given, auto particular) {
    const unsigned blocks = range.all.rows * range.per_row;
    kernel<<<blocks, 32 * warps, warps * warp_bytes, gpu.stream()>>>(given, range, particular, bad);
  };
  if (measure::is_kl_of_logits(job)) {
    rowwise_job as_kl = job;
    as_kl.measure = {measure::list::position_of<measure::kl>};
    const bool swapped = job.measure.index != as_kl.measure.index;
    if (swapped) std::swap(as_kl.p, as_kl.q);
    start(compare_logits<2>, logit_walk<2>::warp_bytes(job), as_kl, swapped);
  } else if (is_entropy(job)) {
    start(compare_logits<1>, logit_walk<1>::warp_bytes(job), job, false);
  } else {
    start(compare_masses_of_logits, logit_walk<2>::warp_bytes(job), job,
          measure::finisher::of(job));
  }
  check_launch("starting to compare logits");
}

}  // namespace kullback::cuda::rowwise
