#pragma once

#include "kernels/measures/chain_rule.hpp"
#include "kernels/measures/list.hpp"

// Rows are normalised once and then compared many times. A stored mass is 0 for an empty bin, and
// otherwise at least `mass_floor`. Where a measure takes logs, a fainter mass is stored as the
// negative number log(mass / mass_floor), so that even a mass that T cannot hold keeps its log.

namespace kullback::pairs {

KULLBACK_HD constexpr std::int64_t pieces(std::int64_t total, std::int64_t size) {
  return (total + size - 1) / size;
}
KULLBACK_HD constexpr std::int64_t rounded_up(std::int64_t total, std::int64_t size) {
  return pieces(total, size) * size;
}

using measure::visit_sum;

/// The value of a sum of terms, among which an infinite one may have left a NaN.
template <class V>
KULLBACK_HD V value_of(const measure::compensated_sum<V>& sum) {
  using math::select;
  return select(sum.value < V(math::infinity), sum.value, V(math::infinity));
}

/// A value as it is stored, by the slow way that serves any row.
template <class T>
KULLBACK_HD_OUTLINED T stored_mass(T value, double pseudocount, measure::row_total total,
                                   bool keeps_logs) {
  constexpr double floor = measure::mass_floor<T>;
  const T mass = measure::extreme_mass(value, pseudocount, total);
  if (mass == 0 || mass >= T(floor)) return mass;
  if (!keeps_logs) return floor;
  const double loss =
      measure::floor_loss<T>(total, measure::total_of_bin(value, {pseudocount}), false);
  return static_cast<T>(loss > 0x1p-60 ? -loss : floor);
}

template <class V>
KULLBACK_HD V mass_of(V stored) {
  using math::select;
  return select(stored < V(0), V(measure::mass_floor<V>), stored);
}

/// What the log of `mass_of` lacks: 0, or less for a faint mass.
template <class V>
KULLBACK_HD V depth_of(V stored) {
  using math::min;
  return min(stored, V(0));
}

/// A measure's term for stored masses.
template <class Measure, class V>
KULLBACK_HD V stored_term(V p, V q) {
  using math::max;
  if constexpr (Measure::takes_log_of_q || Measure::takes_log_of_p) {
    V term = Measure::term(mass_of(p), mass_of(q));
    if constexpr (Measure::takes_log_of_q) term = term - max(p, V(0)) * depth_of(q);
    if constexpr (Measure::takes_log_of_p) term = term - max(q, V(0)) * depth_of(p);
    return term;
  } else {
    return Measure::term(p, q);
  }
}

/// Which side's empty bins make a measure infinite, unless the other side's bin is empty too.
struct log_sides {
  bool p = false;
  bool q = false;

  template <class Measure>
  KULLBACK_HD static constexpr log_sides of() {
    return {Measure::takes_log_of_p, Measure::takes_log_of_q};
  }
  KULLBACK_HD constexpr bool any() const { return p || q; }

  /// The bins that make the measure infinite, from words with a bit set for each empty bin.
  template <class Word>
  KULLBACK_HD Word clashes(Word empty_p, Word empty_q) const {
    const Word logged = (empty_p & Word(p ? -1 : 0)) | (empty_q & Word(q ? -1 : 0));
    return logged - (logged & empty_p & empty_q);
  }
};

inline constexpr int bins_per_word = 32;

/// Normalised rows, on the host or a device.
template <class T>
struct stored_rows {
  const T* masses = nullptr;
  const std::uint32_t* empty_bins = nullptr;  ///< A bit for each bin, if the measure takes logs.
  std::int64_t rows = 0;
  std::int64_t bins = 0;
  bool any_empty = false;  ///< Whether any such bit is set.

  KULLBACK_HD std::int64_t words() const { return pieces(bins, bins_per_word); }
  KULLBACK_HD const T* row(std::int64_t index) const { return masses + index * bins; }
};

template <class T>
KULLBACK_HD bool can_be_infinite(log_sides logs, const stored_rows<T>& p, const stored_rows<T>& q) {
  return (logs.p && p.any_empty) || (logs.q && q.any_empty);
}

/// Whether D(p[i] || q[j]) is infinite.
template <class T>
KULLBACK_HD bool is_infinite(log_sides logs, const stored_rows<T>& p, std::int64_t i,
                             const stored_rows<T>& q, std::int64_t j) {
  if (!can_be_infinite(logs, p, q)) return false;
  const std::int64_t words = p.words();
  for (std::int64_t word = 0; word < words; ++word) {
    if (logs.clashes(p.empty_bins[i * words + word], q.empty_bins[j * words + word]) != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace kullback::pairs
