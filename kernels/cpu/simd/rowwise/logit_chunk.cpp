#include "kernels/cpu/simd/rowwise/logit_chunk.hpp"

#include <utility>

#include "kernels/measures/logit_kl.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {
namespace {

using V = pack<float>;
constexpr int width = lanes<float>, most_bins = tile_shape<float>::most_values;

/// Copies logits, pads them with empty bins to whole vectors, and returns the largest, or 0 if all
/// are empty.
float load(const any_input& row, float* logits) {
  const int bins = static_cast<int>(row.columns);
  V peaks[] = {-math::infinity, -math::infinity, -math::infinity, -math::infinity};
  int at = 0;
  if (row.column_stride == 1 && fits_float32(row.type)) {
    visit_short_float(row.type, [&]<class Stored>(Stored) {
      const auto* source = static_cast<const Stored*>(row.data);
      for (; at + 4 * width <= bins; at += 4 * width) {
        KULLBACK_UNROLLED
        for (int k = 0; k < 4; ++k) {
          const V values = load_as<float>(source + at + k * width);
          values.store(logits + at + k * width);
          peaks[k] = max(peaks[k], values);
        }
      }
    });
  }
  if (at < bins) {
    V(-math::infinity).store(logits + (bins - 1) / width * width);
    copy_densely<float>(row.block(0, 1, at, bins - at), {logits + at, 1, bins - at});
    for (; at < bins; at += width) peaks[0] = max(peaks[0], V::load(logits + at));
  }
  const float peak = max_of_lanes(max(max(peaks[0], peaks[1]), max(peaks[2], peaks[3])));
  return peak > -math::infinity ? peak : 0;
}

/// Calls visit(place) for each vector, and end_block() often enough to keep a sum's rounding small.
template <class Visit, class EndBlock>
KULLBACK_HD void in_blocks(int bins, Visit visit, EndBlock end_block) {
  for (int first = 0; first < bins; first += 32 * width) {
    for (int at = first, end = std::min(bins, first + 32 * width); at < end; at += width) visit(at);
    end_block();
  }
}

}  // namespace

measure::chunk_summary kl_of_logits(const any_input& p, const any_input& q,
                                    double inverse_temperature, upcoming next_p, upcoming next_q) {
  // The padding keeps the three out of each other's cache sets.
  alignas(64) float p_values[most_bins + 336], q_values[most_bins + 336], differences[most_bins];
  const int bins = static_cast<int>(p.columns);
  const float p_peak = load(p, p_values), q_peak = load(q, q_values);
  const auto rate = static_cast<float>(inverse_temperature);
  const std::size_t p_size = size_of(p.type), q_size = size_of(q.type);

  const math::rated_exp<V> exp(rate);
  V p_sums = 0, q_sums = 0, p_block = 0, q_block = 0;
  in_blocks(
      bins,
      [&](int at) KULLBACK_INLINE {
        next_p.fetch(at * p_size);
        const V p_gap = V::load(p_values + at) - p_peak, q_gap = V::load(q_values + at) - q_peak;
        const V p_weight = exp.flushed(p_gap), q_weight = exp.flushed(q_gap);
        (p_gap - q_gap).store(differences + at);
        p_weight.store(p_values + at), q_weight.store(q_values + at);
        p_block += p_weight, q_block += q_weight;
      },
      [&] { p_sums += std::exchange(p_block, 0), q_sums += std::exchange(q_block, 0); });
  const float p_sum = sum_of_lanes(p_sums), q_sum = sum_of_lanes(q_sums);
  if (!(p_sum > 0 && q_sum > 0)) return {{p_sum, p_peak}, {q_sum, q_peak}, 0};

  const measure::logit_kl<V> kl(p_sum, q_sum, rate);
  V sums = 0, block = 0;
  in_blocks(
      bins,
      [&](int at) KULLBACK_INLINE {
        next_q.fetch(at * q_size);
        block += kl.term(V::load(p_values + at), V::load(q_values + at), V::load(differences + at));
      },
      [&] { sums += std::exchange(block, 0); });
  return {{p_sum, p_peak}, {q_sum, q_peak}, kl.finish(sum_of_lanes(sums), inverse_temperature)};
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
