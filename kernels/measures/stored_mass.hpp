#pragma once

#include "kernels/math/logarithms.hpp"

// A stored mass is 0 for an empty bin, and otherwise at least `mass_floor`, which keeps terms clear
// of subnormals. A smaller one underflows, and is stored as the floor. Where a measure takes logs,
// it is instead the negative number log(mass / mass_floor) / 2, so that even a mass that the type
// cannot hold keeps its log. The half keeps a difference of two logits in range.

namespace kullback::measure {

template <class V>
inline constexpr double log_mass_floor = (math::is_single<V> ? -100 : -900) * math::ln2;
template <class V>
inline constexpr double mass_floor = math::is_single<V> ? 0x1p-100 : 0x1p-900;

template <class V>
KULLBACK_HD V floored(V mass) {
#ifdef __CUDA_ARCH__
  return fmax(mass, V(mass_floor<V>));  // One instruction, where `max` is two.
#else
  using math::max;
  return max(mass, V(mass_floor<V>));
#endif
}

/// A mass that underflows, given log(mass / mass_floor) / 2, which rounding may have raised to 0.
template <class V>
KULLBACK_HD V stored_log(V half_log) {
  using math::select;
  return select(half_log < V(-0x1p-60), half_log, V(mass_floor<V>));
}

template <class V>
KULLBACK_HD V mass_of(V stored) {
  using math::select;
  return select(stored < V(0), V(mass_floor<V>), stored);
}

/// `factor` times log(mass_of(stored) / mass), which is 0 unless the mass underflows.
template <class V>
KULLBACK_HD V times_log_excess(V factor, V stored) {
  using namespace math;
  return V(-2) * max(factor, V(0)) * min(stored, V(0));
}

/// The sides whose log a term holds, as -p log q holds that of q. An empty bin there makes the term
/// infinite, unless the other side's bin is empty too.
struct log_sides {
  bool p = false;
  bool q = false;
  bool by_term = false;  ///< The term reads the stored logs of both sides, and needs no correction.

  KULLBACK_HD constexpr bool any() const { return p || q || by_term; }

  /// What a term lacks when it is given `mass_of` these two.
  template <class V>
  KULLBACK_HD V underflow_correction(V stored_p, V stored_q) const {
    if (!p) return times_log_excess(stored_p, stored_q);
    if (!q) return times_log_excess(stored_q, stored_p);
    return times_log_excess(stored_p, stored_q) + times_log_excess(stored_q, stored_p);
  }

  /// The bins that make the measure infinite, from words with a bit set for each empty bin.
  template <class Word>
  KULLBACK_HD Word clashes(Word empty_p, Word empty_q) const {
    const Word logged = (empty_p & Word(p ? -1 : 0)) | (empty_q & Word(q ? -1 : 0));
    return logged - (logged & empty_p & empty_q);
  }
};

template <class Measure>
KULLBACK_HD constexpr log_sides log_sides_of() {
  return {Measure::takes_log_of_p, Measure::takes_log_of_q, Measure::reads_stored_logs};
}

/// A measure's term for stored masses.
template <class Measure, class V>
KULLBACK_HD V stored_term(Measure measure, V p, V q) {
  if constexpr (Measure::takes_log_of_p || Measure::takes_log_of_q) {
    return measure.term(mass_of(p), mass_of(q)) +
           log_sides_of<Measure>().underflow_correction(p, q);
  } else {
    return measure.term(p, q);
  }
}

}  // namespace kullback::measure
