#pragma once

#include <string_view>

#include "kernels/measures/pair_forms.hpp"

namespace kullback::measure {

/// A measure is finish(the sum of term(p, q) over the bins). It derives from this, restates what
/// differs, and adds `name`, `summary`, `symmetric` and
///
///     template <class V> KULLBACK_HD V term(V p, V q) const;
///
/// for masses in [0, 1]. A term is never negative or NaN, and is 0 for two empty bins, so rows may
/// be padded with zeros. `V` is float, double or a `pack`. A parameter is the one data member,
/// and comes with `domain`, `is_in_domain` and `special_case`, as in skewed_js.hpp.
///
/// A measure with a chain rule also has `double chunk_weight(double p, double q) const`. Over
/// chunks of a row with masses p and q, its sum is that of
/// term(p, q) + chunk_weight(p, q) * (the sum within the chunk, normalised on its own).
///
/// A long term may also be given as end_term(begin_term(p, q)), with a division in the first part.
/// The CPU then begins each term while it ends the one before.
///
/// A measure that `defers` has a `finish` that gives NaN where the sum cannot tell the result. That
/// is then from_exponents(peak, total), with peak the largest exponent(p, q) over the bins and
/// total the sum of scaled(exponent(p, q), peak).
///
/// A measure that only finishes another's sum differently names it, `using summed = js`, in place
/// of a term. pair_forms.hpp has the members that speed up `pairwise` and `nearest`.
struct defaults {
  static constexpr std::string_view alias = {};
  static constexpr bool has_unit = true;
  static constexpr bool rooted = false;  ///< Whether `finish` is a square root.
  static constexpr double largest_sum = math::infinity;
  static constexpr bool takes_log_of_p = false;  ///< See `log_sides`.
  static constexpr bool takes_log_of_q = false;
  /// Whether `term` takes stored masses. Then `logs()` names the sides that can make it infinite.
  static constexpr bool reads_stored_logs = false;
  static constexpr bool defers = false;
  static constexpr double finish_gain = 1;  ///< The most that `finish` multiplies an error by.
  static constexpr int centred_features = 0;
  static constexpr bool centred_exactly = false;

  /// For a sum in [0, largest_sum]. `unit` turns nats into the caller's unit, or is 1.
  template <class V>
  KULLBACK_HD V finish(V sum, V unit) const {
    return sum * unit;
  }
  /// The same for the sum over a model's cells.
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return sum;
  }
};

template <class Measure>
concept has_chain_rule = requires(Measure measure) {
  measure.chunk_weight(1.0, 1.0);
};

template <class Measure>
concept has_two_steps = requires(Measure measure) {
  measure.begin_term(1.0, 1.0);
};

/// Any measure's term is end_term(begin_term(p, q)).
template <class Measure, class V>
KULLBACK_HD auto begin_term(Measure measure, V p, V q) {
  if constexpr (has_two_steps<Measure>) {
    return measure.begin_term(p, q);
  } else {
    return measure.term(p, q);
  }
}
template <class Measure, class Begun>
KULLBACK_HD auto end_term(Measure measure, Begun begun) {
  if constexpr (has_two_steps<Measure>) {
    return measure.end_term(begun);
  } else {
    return begun;
  }
}

}  // namespace kullback::measure
