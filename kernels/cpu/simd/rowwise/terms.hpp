#pragma once

#include "kernels/cpu/simd/rowwise/tile.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Where the next tile's strips lie. Fetching them during this tile's arithmetic is what lets
/// memory and arithmetic overlap. The addresses are never read, and may be past the input's end.
struct upcoming {
  std::uintptr_t start;
  std::uintptr_t pitch;

  /// The strips that lie `distance` elements after those of `rows`.
  template <class T>
  upcoming(const tile<T>& rows, std::int64_t distance) {
    const matrix_view<const T> source = rows.source();
    const bool dense = source.column_stride == 1;
    start = reinterpret_cast<std::uintptr_t>(source.data) + (dense ? distance * sizeof(T) : 0);
    pitch = dense ? source.row_stride * sizeof(T) * (rows.shape().interleaved() ? lanes<T> : 1) : 0;
  }

  KULLBACK_HD void fetch(int strip, std::size_t byte) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(start + strip * pitch + byte), 0, 3);
  }
};

/// Adds to each row's sum what its terms lost where `logged` was under the floor.
template <class T>
__attribute__((noinline)) void add_floor_losses(tile<T>& other, const tile<T>& logged, T* sums) {
  other.write_guarded_masses();
  const tile_shape<T> shape = logged.shape();
  const row_format format = logged.format();
  double losses[tile_shape<T>::most_rows];
  std::fill_n(losses, shape.rows, 0);
  for (int strip = 0; strip < shape.strips(); ++strip) {
    const T* others = other.weights(strip);
    const T* masses = logged.weights(strip);
    for (int next = 0; next < shape.length(); next += lanes<T>) {
      const int at = std::min(next, shape.length() - lanes<T>);
      auto losing = measure::loses_to_floor(pack<T>::load(others + at), pack<T>::load(masses + at));
      for (; any(losing);) {
        const int lane = hn::FindFirstTrue(typename pack<T>::tag(), losing.raw);
        losing = losing && pack<T>::iota() > lane;
        const int place = at + lane, row = shape.row_at(strip, place);
        if (place < next || row >= shape.rows) continue;
        const row_total bin =
            measure::total_of_bin(logged.source()(row, shape.bin_at(place)), format);
        losses[row] +=
            others[place] * measure::floor_loss<T>(logged.total(row), bin, format.logits);
      }
    }
  }
  for (int row = 0; row < shape.rows; ++row) sums[row] = static_cast<T>(sums[row] + losses[row]);
}

/// sums[row] = the sum of that row's terms. The two tiles may be the same.
template <class Measure, class T>
void sum_terms(tile<T>& p, tile<T>& q, upcoming next_p, upcoming next_q, T* sums) {
  // Measures without a logarithm need this too, as subnormal products stall the processor.
  p.guard();
  q.guard();

  const T* const p_data = p.weights(0);
  const T* const q_data = q.weights(0);
  const std::int64_t p_pitch = p.pitch(), q_pitch = q.pitch();
  p.shape().specialise([&](tile_shape<T> shape) KULLBACK_INLINE {
    const int last = shape.length() - lanes<T>;
    auto unseen = unseen_lanes<T>(shape.length());
    shape.reduce(sums, std::plus(), [&](int strip) KULLBACK_INLINE {
      pack<T> p_scale = shape.spread(p.scales(), strip), q_scale = shape.spread(q.scales(), strip);
      const auto term_at = [&](std::ptrdiff_t at) KULLBACK_INLINE {
        next_p.fetch(strip, at * sizeof(T));
        next_q.fetch(strip, at * sizeof(T));
        return Measure::term(pack<T>::load(p_data + strip * p_pitch + at) * p_scale,
                             pack<T>::load(q_data + strip * q_pitch + at) * q_scale);
      };
      if (shape.bins == lanes<T>) return term_at(0);
      // Summing by blocks keeps the rounding error of a long strip small.
      constexpr int block_length = 32 * lanes<T>;
      pack<T> sum = 0;
      for (int at = 0; at < last;) {
        pack<T> block = 0;
        for (const int end = std::min(last, at + block_length); at < end; at += lanes<T>) {
          block += term_at(at);
        }
        sum += block;
      }
      return sum + select(unseen, term_at(last), 0);
    });
  });

  if (Measure::takes_log_of_q && q.guarded()) add_floor_losses(p, q, sums);
  if (Measure::takes_log_of_p && p.guarded()) add_floor_losses(q, p, sums);
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
