#pragma once

#include "kernels/formula/numerics/integrate.hpp"
#include "kernels/formula/numerics/trapezoids.hpp"
#include "kernels/measures/cell_rule.hpp"
#include "kernels/models/cells.hpp"

// The quick ways to a formula's masses, on outcomes that all candidates share, and the tests that
// send a candidate or a cell to `integrate` instead. V is a vector of outcomes or cells on the CPU.

namespace kullback::formula {

/// How a candidate's total over what it covers is found.
enum class normalising { not_needed, by_edges, by_window, by_trapezoids, by_integral };

KULLBACK_HD range within(const interval& cell, range covered) {
  return {math::max(cell.lower.x, covered.lower), math::min(cell.upper.x, covered.upper)};
}

/// The outcomes that a discrete formula is summed over first. Probes beyond each open side show
/// whether the rest is negligible.
struct window {
  static constexpr int probes = 16;

  double first = 0;
  int size = 0;
  bool open_above = false, open_below = false;

  KULLBACK_HD int all_probes() const { return probes * (int{open_above} + int{open_below}); }
  KULLBACK_HD bool misses(double landmark, range covered) const {
    return landmark > covered.lower && landmark < covered.upper &&
           (landmark < first || landmark > first + size - 1);
  }
  KULLBACK_HD double probe(int index, range covered) const;
};

// From the window's last outcome; then the log of how many outcomes each stands for.
KULLBACK_CONSTANTS(probe_distances, 0, 1, 3, 7, 16, 40, 100, 300, 1e3, 4e3, 2e4, 1e5, 1e6, 1e7, 1e9,
                   1e11);
KULLBACK_CONSTANTS(probe_log_widths, 0, 1, 1.5, 2.5, 3.5, 4.5, 5.5, 7, 8.5, 10, 11.5, 14, 16.5, 21,
                   25.5, 32);

KULLBACK_HD double window::probe(int index, range covered) const {
  const double distance = KULLBACK_CONSTANTS_OF(probe_distances)[index % probes];
  return open_above && index < probes ? math::min(first + size - 1 + distance, covered.upper - 1)
                                      : math::max(first - distance, covered.lower);
}

/// Whether the log-density has not risen from one probe to the next, and is negligible there.
template <class V>
KULLBACK_HD auto has_died_away(V before, V level, V log_width, double log_total) {
  return level <= before && level + log_width < log_total - 28;
}

/// One data set, as a formula meets it.
struct set_plan {
  /// The cells within the model's range. The others have no mass, and add `outside` to the sum.
  std::int64_t first_point = 0, points = 0, first_interval = 0, intervals = 0;
  double outside = 0;
  bool has_cells = false, has_floor = true;
  bool overlapping = false;  ///< Whether the intervals may.
  bulk expected = {};
  formula::window window = {};
  trapezoid_rule trapezoids = {};

  /// Narrow cells need fewer nodes.
  KULLBACK_HD bool has_fine_cells() const { return intervals >= 48; }
};

/// A sum of terms' distribution functions at an edge, in parts that do not cancel: each term's
/// nearer tail, negated if it is the lower; the totals of the terms that are past their middle; and
/// the sum of the tails' sizes.
template <class V>
struct closed_edge {
  V tails, passed, size;
};

template <class V>
struct closed_mass {
  V mass, doubt;  ///< Rounding is in proportion to the doubt.

  KULLBACK_HD closed_mass(closed_edge<V> lower, closed_edge<V> upper)
      : mass((lower.tails - upper.tails) + (upper.passed - lower.passed)),
        doubt(lower.size + upper.size +
              operations::pick(upper.passed - lower.passed, upper.passed, V(0))) {}

  KULLBACK_HD auto is_accurate() const {
    return mass > 1e-4 * doubt && mass > 1e-180 && mass < 1e280;
  }
};

/// A cell's share of the model, and whether that can be relied on.
template <class V>
struct cell_share {
  math::probability<V> share;
  decltype(V() < V()) sure;
};

using measure::is_likelihood, measure::needs_small_masses;

/// `inverse_total` is NaN where the closed form gives no total.
template <class Measure, class V>
KULLBACK_HD cell_share<V> share_by_edges(closed_edge<V> lower, closed_edge<V> upper,
                                         double inverse_total) {
  using namespace math;
  const closed_mass<V> found(lower, upper);
  const V share = found.mass * inverse_total, floored = max(share, V(1e-290));
  if constexpr (is_likelihood<Measure>) {
    return {{floored, log_of_normal(floored)}, found.is_accurate() && share > 1e-290};
  } else if constexpr (needs_small_masses<Measure>) {
    return {{floored, log_of_normal(floored)},
            (found.is_accurate() || found.doubt * inverse_total < 1e-10) && share < 2};
  } else {
    return {{floored, log_of_normal(floored)}, found.doubt * inverse_total < 1e3 && share < 2};
  }
}

template <int nodes, class V>
KULLBACK_HD V node_of(int index, V lower, V upper) {
  const double share = 0.5 + 0.5 * rule_of<nodes>().nodes[index];
  return index == nodes - 1 ? upper : lower + share * (upper - lower);
}

/// 1 over a total, or NaN if plain numbers would not hold its cells' masses.
template <class V>
KULLBACK_HD V inverse_of_total(V log_total) {
  using namespace math;
  const auto moderate = abs(log_total) < 450;
  return select(moderate, exp_to_normal(select(moderate, -log_total, V(0))), V(not_a_number));
}

/// `at(i)` is the density at node i of the cell. One with a landmark in or beside it is never sure.
template <class Measure, int nodes, class V, class At>
KULLBACK_HD cell_share<V> share_by_rule(At at, V lower, V upper, const landmarks& marks,
                                        double inverse_total) {
  using namespace math;
  // A smooth cell's error is about the square of its last coefficients.
  constexpr double tolerance = nodes < 16 ? 5e-6 : 1e-7, margin = nodes < 16 ? 0.5 : 0;
  const lobatto_rule<nodes>& rule = rule_of<nodes>();
  V least = 0, sum = 0, even = 0, odd = 0;
  for (int i = 0; i < nodes / 2; ++i) {
    const V below = at(i), above = at(nodes - 1 - i);
    sum = mul_add(V(rule.weights[i]), below + above, sum);
    even = mul_add(V(rule.last[1][i]), below + above, even);
    odd = mul_add(V(rule.last[2][i]), below - above, odd);
    least = min(least, min(below, above));
  }
  const V half = 0.5 * upper - 0.5 * lower, error = abs(even) + abs(odd);
  const V share = sum * half * inverse_total, floored = max(share, V(1e-290));
  auto sure = error < tolerance * sum && sum > 1e-250 && share > 1e-290;
  if constexpr (!is_likelihood<Measure>)
    sure = sure || error * half * inverse_total < (needs_small_masses<Measure> ? 1e-26 : 1e-14);
  sure = sure && least >= 0 && share < 1e250;
  for (int i = 0; i < marks.count; ++i)
    sure = sure && abs(lower + half - marks.at[i]) > (1 + margin + 1e-9) * half;
  return {{floored, log_of_normal(floored)}, sure};
}

/// A cell's term, which is NaN if the model's mass there is NaN or infinite.
template <class Measure, class V>
KULLBACK_HD V term_of(math::probability<V> seen, V log_share) {
  using namespace math;
  const V kept = is_likelihood<Measure> ? log_share : max(log_share, V(negligible_log));
  const V term =
      Measure::cell_term(seen, from_log(is_likelihood<Measure> ? kept : min(kept, V(1))));
  return is_likelihood<Measure> ? term : select(log_share < infinity, term, V(not_a_number));
}

/// The divergence in nats, or -inf for a candidate that is at fault.
template <class Measure>
KULLBACK_HD double divergence_from(double sum, double log_total, const set_plan& plan) {
  if (log_total == -math::infinity) return math::infinity;
  if (!(log_total < math::infinity && sum > -math::infinity)) return -math::infinity;
  sum = Measure::cell_finish(sum + plan.outside);
  return plan.has_floor ? math::max(sum, 0.) : sum;
}

/// About the most by which rounding can lower a divergence.
KULLBACK_HD double rounding_of(double size_of_terms, double log_total) {
  return 4e-16 * (size_of_terms + math::abs(log_total));
}

}  // namespace kullback::formula
