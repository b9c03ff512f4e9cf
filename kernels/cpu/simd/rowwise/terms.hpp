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

  KULLBACK_HD void advance() { start += pitch; }
  KULLBACK_HD void fetch(std::size_t byte) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(start + byte), 0, 3);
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
///
/// A term is so long a chain of instructions that a processor overlaps few of them, so each is
/// begun a turn early. A strip starts with its ragged end.
template <class Measure, class T>
void sum_terms(tile<T>& p, tile<T>& q, upcoming next_p, upcoming next_q, T* sums) {
  using V = pack<T>;
  using steps = measure::in_two_steps<Measure>;
  // Measures without a logarithm need this too, as subnormal products stall the processor.
  p.guard();
  q.guard();

  const tile_shape<T> shape = p.shape();
  const T *p_weights = p.weights(0), *q_weights = q.weights(0);
  const std::int64_t p_pitch = p.pitch(), q_pitch = q.pitch();
  const int strips = shape.strips(), last = shape.length() - lanes<T>;
  auto unseen = unseen_lanes<T>(shape.length());
  const auto fetch = [&](std::ptrdiff_t at) KULLBACK_INLINE {
    next_p.fetch(at * sizeof(T));
    next_q.fetch(at * sizeof(T));
  };
  shape.template specialise<2>([&](int vectors) KULLBACK_INLINE {
    V p_scale, q_scale;
    const auto begin_strip = [&](int strip) KULLBACK_INLINE {
      p_scale = shape.spread(p.scales(), strip), q_scale = shape.spread(q.scales(), strip);
      const V p_mass = V::load(p_weights + last) * p_scale,
              q_mass = V::load(q_weights + last) * q_scale;
      return steps::begin_term(vectors == 1 ? p_mass : select(unseen, p_mass, 0),
                               vectors == 1 ? q_mass : select(unseen, q_mass, 0));
    };
    auto begun = begin_strip(0);
    shape.reduce(sums, std::plus(), [&](int strip) KULLBACK_INLINE {
      // Summing by blocks keeps the rounding error of a long strip small.
      constexpr int block_length = 32 * lanes<T>;
      const std::ptrdiff_t length = (vectors - 1) * lanes<T>;
      V sum = 0;
      for (std::ptrdiff_t at = 0; at < length;) {
        V block = 0;
        for (const auto end = std::min(length, at + block_length); at < end; at += lanes<T>) {
          fetch(at);
          auto next = steps::begin_term(V::load(p_weights + at) * p_scale,
                                        V::load(q_weights + at) * q_scale);
          block += steps::end_term(begun);
          begun = next;
        }
        sum += block;
      }
      fetch(last);
      next_p.advance(), next_q.advance();
      // The last strip begins itself again, which costs less than a branch.
      const bool more = strip + 1 < strips;
      p_weights += more ? p_pitch : 0, q_weights += more ? q_pitch : 0;
      auto next = begin_strip(strip + more);
      const V term = steps::end_term(begun);
      begun = next;
      return vectors == 1 ? term : sum + term;
    });
  });

  if (Measure::takes_log_of_q && q.guarded()) add_floor_losses(p, q, sums);
  if (Measure::takes_log_of_p && p.guarded()) add_floor_losses(q, p, sums);
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
