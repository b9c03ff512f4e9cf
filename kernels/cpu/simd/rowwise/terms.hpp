#pragma once

#include "kernels/cpu/simd/loader/row_loader.hpp"
#include "kernels/cpu/simd/rowwise/input_block.hpp"
#include "kernels/measures/exponents.hpp"
#include "kernels/measures/logit_kl.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// A measure on stored masses that may be logs. Where none is, its terms keep their bits.
template <class Measure>
struct on_stored_masses {
  Measure measure;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    return stored_term(measure, p, q);
  }
};

/// `kl` where every mass is above the floor, which spares a fifth of its work and changes no bit.
struct kl_above_floor : measure::kl {
  template <class V>
  KULLBACK_HD divided<V> begin_term(V p, V q) const {
    math::log_ratio_parts<V> log = math::split_log_ratio(p, q);
    return {p, log, q - log.scaled_b};
  }
};

/// A term is so long a chain of instructions that a processor overlaps few of them, so each is
/// begun a turn early. A strip starts with its ragged end.
template <int Specialised, class Measure, class T>
__attribute__((noinline)) void sum_strips(Measure measure, const row_loader<T>& p,
                                          const row_loader<T>& q, upcoming next_p, upcoming next_q,
                                          T* sums) {
  using V = pack<T>;
  using measure::begin_term, measure::end_term;
  constexpr T padding = std::is_same_v<Measure, kl_above_floor> ? 1 : 0;
  const tile_shape<T> shape = p.shape();
  const T *p_weights = p.weights(0), *q_weights = q.weights(0);
  const std::int64_t p_pitch = p.pitch(), q_pitch = q.pitch();
  const int strips = shape.strips(), last = shape.length() - lanes<T>;
  auto unseen = unseen_lanes<T>(shape.length());
  const auto fetch = [&](std::ptrdiff_t at) KULLBACK_INLINE {
    next_p.fetch(at * sizeof(T));
    next_q.fetch(at * sizeof(T));
  };
  shape.template specialise<Specialised>([&](int vectors) KULLBACK_INLINE {
    V p_scale, q_scale;
    const auto begin_strip = [&](int strip) KULLBACK_INLINE {
      p_scale = shape.spread(p.scales(), strip), q_scale = shape.spread(q.scales(), strip);
      const V p_mass = V::load(p_weights + last) * p_scale,
              q_mass = V::load(q_weights + last) * q_scale;
      return begin_term(measure, vectors == 1 ? p_mass : select(unseen, p_mass, padding),
                        vectors == 1 ? q_mass : select(unseen, q_mass, padding));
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
          auto next = begin_term(measure, V::load(p_weights + at) * p_scale,
                                 V::load(q_weights + at) * q_scale);
          block += end_term(measure, begun);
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
      const V term = end_term(measure, begun);
      begun = next;
      return vectors == 1 ? term : sum + term;
    });
  });
}

/// Whether scaling both masses of a bin scales its term alike, and the term needs their logs.
template <class Measure>
inline constexpr bool gains_by_lifting =
    std::is_same_v<Measure, measure::kl> || std::is_same_v<Measure, measure::reverse_kl> ||
    std::is_same_v<Measure, measure::jeffreys>;

/// Lifts the rows of weights in which a mass underflows, on both sides alike, which is far cheaper
/// than taking logs. Returns whether one may underflow still. Masses stay between the floor
/// and its inverse, so `split_log_ratio` can still subtract their exponents.
template <class T>
__attribute__((noinline)) bool lift_rows(row_loader<T>& p, row_loader<T>& q, T* factors) {
  using V = pack<T>;
  constexpr T most = 1 / measure::mass_floor<T>, room = std::numeric_limits<T>::max() / 8;
  alignas(64) T p_least[tile_shape<T>::most_rows], q_least[tile_shape<T>::most_rows];
  p.find_least_weights(p_least), q.find_least_weights(q_least);
  bool underflows = false;
  for (int row = 0; row < p.shape().rows; row += lanes<T>) {
    const V p_sum = V::load(p.sums() + row), q_sum = V::load(q.sums() + row);
    const V p_low = V::load(p_least + row), q_low = V::load(q_least + row);
    const auto reaches_floor = [&](V factor) {
      return !(p_low * factor > measure::floor_weight(p_sum) &&
               q_low * factor > measure::floor_weight(q_sum));
    };
    const V greatest = min(room / max(max(p_sum, q_sum), 1), most);
    const V power = from_bits(to_bits(greatest) & -math::exponent_unit<V>);
    const V factor = select(reaches_floor(1) && min(p_low, q_low) > 0, power, 1);
    factor.store(factors + row);
    underflows |= any(reaches_floor(factor));
  }
  p.lift(factors);
  if (&q != &p) q.lift(factors);
  return underflows;
}

/// sums[row] = the sum of that row's terms. The two tiles may be the same.
template <class Measure, class T>
void sum_terms(Measure measure, row_loader<T>& p, row_loader<T>& q, upcoming next_p,
               upcoming next_q, T* sums) {
  if (p.all_above_floor() && q.all_above_floor()) {
    if constexpr (std::is_same_v<Measure, measure::kl>)
      return sum_strips<2>(kl_above_floor(), p, q, next_p, next_q, sums);
    if constexpr (std::is_same_v<Measure, measure::reverse_kl>)
      return sum_strips<2>(kl_above_floor(), q, p, next_q, next_p, sums);
  }
  // Measures without a logarithm need the rest too, as subnormal products stall the processor.
  if (!p.may_underflow() && (&q == &p || !q.may_underflow())) [[likely]]
    return sum_strips<2>(measure, p, q, next_p, next_q, sums);

  alignas(64) T factors[tile_shape<T>::most_rows];
  const bool lifts = gains_by_lifting<Measure> && !p.format().logits && !q.format().logits;
  const bool encodes = !lifts || lift_rows(p, q, factors);
  if (encodes) p.encode();
  if (encodes && &q != &p) q.encode();
  constexpr bool takes_logs = Measure::takes_log_of_p || Measure::takes_log_of_q;
  if (!takes_logs || !encodes) {
    sum_strips<2>(measure, p, q, next_p, next_q, sums);
  } else if constexpr (takes_logs) {
    sum_strips<0>(on_stored_masses<Measure>{measure}, p, q, next_p, next_q, sums);
  }
  for (int row = 0; lifts && row < p.shape().rows; row += lanes<T>)
    (pack<T>::load(sums + row) / pack<T>::load(factors + row)).store(sums + row);
}

/// The same under `kl` for tiles of logits, none of whose rows is empty. It takes no logarithm for
/// a bin, so it costs the same however far the logits spread.
template <class T>
void sum_logit_terms(const row_loader<T>& p, const row_loader<T>& q, upcoming next_p,
                     upcoming next_q, T* sums) {
  using V = pack<T>;
  const tile_shape<T> shape = p.shape();
  alignas(64) T log_sums[tile_shape<T>::most_rows];
  for (int row = 0; row < shape.rows; row += lanes<T>)
    math::log_ratio(V::load(q.sums() + row), V::load(p.sums() + row)).store(log_sums + row);
  // Gaps are halved, which keeps that between any two logits in range.
  const double rate = 2 * p.format().inverse_temperature;
  const V temperature = 1 / rate;
  const int last = shape.length() - lanes<T>;
  const auto unseen = unseen_lanes<T>(shape.length());
  shape.template specialise<2>([&](int vectors) KULLBACK_INLINE {
    shape.reduce(sums, std::plus(), [&](int strip) KULLBACK_INLINE {
      const measure::logit_kl<V> kl(shape.spread(p.scales(), strip),
                                    shape.spread(q.scales(), strip), shape.spread(log_sums, strip),
                                    rate, temperature);
      const V p_shift = -0.5 * shape.spread(p.peaks(), strip),
              q_shift = -0.5 * shape.spread(q.peaks(), strip);
      const T *p_weights = p.weights(strip), *p_logits = p.values(strip);
      const T *q_weights = q.weights(strip), *q_logits = q.values(strip);
      const auto term = [&](std::ptrdiff_t at) KULLBACK_INLINE {
        next_p.fetch(at * sizeof(T)), next_q.fetch(at * sizeof(T));
        const V p_weight = V::load(p_weights + at);
        return kl.term(select(p_weight > measure::mass_floor<T>, p_weight, 0),
                       V::load(q_weights + at),
                       mul_add(V::load(p_logits + at), 0.5, p_shift) -
                           mul_add(V::load(q_logits + at), 0.5, q_shift));
      };
      V sum = select(unseen, term(last), 0);
      const std::ptrdiff_t length = (vectors - 1) * lanes<T>;
      for (std::ptrdiff_t at = 0; at < length;) {
        V block = 0;
        for (const auto end = std::min(length, at + 32 * lanes<T>); at < end; at += lanes<T>)
          block += term(at);
        sum += block;
      }
      next_p.advance(), next_q.advance();
      return sum;
    });
  });
  for (int row = 0; row < shape.rows; row += lanes<T>) {
    const V sum = V::load(sums + row);
    select(sum < math::infinity, sum * (2 * rate), math::infinity).store(sums + row);
  }
}

/// For a measure that `defers`, of one row that has been encoded.
template <class Measure, class T>
__attribute__((noinline)) row_total total_exponents(Measure measure, const row_loader<T>& p,
                                                    const row_loader<T>& q) {
  using V = pack<T>;
  const int length = p.shape().length();
  T exponents[tile_shape<T>::most_values];
  const auto in_row = V::iota() < (p.shape().interleaved() ? 1 : lanes<T>);
  generate(exponents, length, [&](int at) {
    const V exponent = measure.exponent(V::load(p.weights(0) + at), V::load(q.weights(0) + at));
    return select(in_row, exponent, -math::infinity);
  });
  V peaks = -math::infinity, least = 0;
  scan(exponents, length, [&](V exponent) { peaks = max(peaks, exponent); });
  const T peak = max_of_lanes(peaks);
  generate(exponents, length,
           [&](int at) { return measure.scaled(V::load(exponents + at), V(peak)); });
  return {sum_of_lanes(lane_sums(exponents, length, vectors_in<T>(length), least)), peak};
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
