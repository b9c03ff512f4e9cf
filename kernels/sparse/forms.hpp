#pragma once

#include "kernels/comparison.hpp"
#include "kernels/measures/list.hpp"
#include "kernels/sparse/row.hpp"

// With b and c the backgrounds of two rows, any measure's sum of terms t is
//
//     (the sum if the rows shared no bin) - (the sum over shared bins of an interaction)
//
// where the interaction is t(p, c) + t(b, q) - t(p, q) - t(b, c). An inverted index finds the
// shared bins, and the first part comes from a few figures of each row. The difference cancels for
// close rows, so it comes with a bound on its error. A pair for which that is too large is merged
// and summed term by term.

namespace kullback::sparse {

using measure::side;

/// How the first part is found.
enum class method {
  /// Without a pseudocount it is a constant, if it is finite.
  overlap,
  /// From the measure's centred form about the uniform row, which makes the interaction a product.
  centred,
  /// Term by term, once for each distinct mass of the two rows. This serves any measure.
  levels,
};

/// Functions of two features of each entry. Each is 0 if those of q are.
enum class interaction { product, two_products, mixing, least, harmonic, terms };

template <interaction Kind, class V>
KULLBACK_HD V add_interaction(V sum, V p, V p_second, V q, V q_second) {
  using namespace math;
  if constexpr (Kind == interaction::product) {
    return mul_add(p, q, sum);
  } else if constexpr (Kind == interaction::two_products) {
    return mul_add(p, q, mul_add(p_second, q_second, sum));
  } else if constexpr (Kind == interaction::mixing) {
    // The second features are p log2(p) and q log2(q). A shared bin always leaves a trace.
    const V gain = mul_add(p + q, rough_log2(p + q), -(p_second + q_second));
    return select(q > V(0), sum + max(gain, V(0x1p-100)), sum);
  } else if constexpr (Kind == interaction::least) {
    return sum + min(p, q);
  } else {
    return sum + quotient(p * q, p + q);
  }
}

/// The sum is whole - scale * (the interactions of factor * mass^power on each side).
struct overlap_form {
  interaction kind = interaction::terms;  ///< As it is, there is no such form.
  double whole = 1, scale = 1;
  double p_power = 1, q_power = 1, p_factor = 1, q_factor = 1;
};

inline overlap_form overlap_of(const measure::defaults&) { return {}; }
inline overlap_form overlap_of(measure::total_variation) { return {interaction::least}; }
inline overlap_form overlap_of(measure::symmetric_chi2) { return {interaction::harmonic, 1, 2}; }
inline overlap_form overlap_of(measure::hellinger) { return {interaction::product, 1, 1, .5, .5}; }
inline overlap_form overlap_of(measure::js) {
  return {interaction::mixing, math::ln2, math::ln2, 1, 1, 0.5, 0.5};
}
inline overlap_form overlap_of(measure::skewed_js chosen) {
  const double b = chosen.weight, entropy = -b * std::log(b) - (1 - b) * std::log1p(-b);
  return {interaction::mixing, entropy, math::ln2, 1, 1, b, 1 - b};
}
inline overlap_form overlap_of(measure::renyi chosen) {
  const double a = chosen.order;
  return a > 1 ? overlap_form{}
               : overlap_form{interaction::product, 1 / (1 - a), 1 / (1 - a), a, 1 - a};
}

/// A search needs only a lower bound, which must be exact for rows that share no bin.
overlap_form bound_of(auto chosen) { return overlap_of(chosen); }
inline overlap_form bound_of(measure::js) {
  return {interaction::product, math::ln2, math::ln2, 0.5, 0.5};
}

/// What the centred method keeps of a row. A feature is taken less that of the background.
enum figure {
  entry_count,
  offset,
  offset_error,
  background_error,  ///< What is to be multiplied by the other row's norm.
  norm,              ///< The sum of the features' sizes, with half of the background's.
  peak,              ///< The largest of them.
  background_feature,
  feature_total = background_feature + 2,
  figure_count = feature_total + 2,
};
struct row_figures {
  double of[figure_count] = {};
};

/// A pair's sum. The error is 0 only if the rows share no bin or the sum is infinite.
template <class V>
struct estimate {
  V sum;
  V error;
};

/// The error of a sum over shared bins: a constant, and a rate for each unit of their sizes.
struct error_model {
  double constant;
  double rate;
};

/// How one call's pairs are estimated.
struct pair_form {
  measure_choice chosen;
  measure::finisher finish;
  smoothing rows;
  method way = method::levels;
  overlap_form overlap = {};
  interaction kind = interaction::terms;
  measure::log_sides infinite = {};  ///< The sides that must hold every bin that the other holds.
  double order = 0;                  ///< Of a measure that `defers`.
  double tolerance = 0;
  bool in_float = false;  ///< The type of the features, and of their sums in runs.
  measure::centre_bin<double> centre = {};

  /// `tolerance` is the r of the error bound, or 0 for a search.
  static pair_form of(const comparison_rules& rules, std::int64_t bins, double tolerance,
                      bool allows_float) {
    const auto facts = measure::measure_facts::of(rules.measure);
    const double pseudocount = rules.q_format.pseudocount, mass = 1 / static_cast<double>(bins);
    pair_form made{rules.measure, measure::finisher::of(rules),
                   smoothing{bins, pseudocount, facts.logs.any()}};
    made.tolerance = tolerance;
    made.order = facts.defers ? rules.measure.parameter : 0;
    measure::list::visit(rules.measure.index, [&]<class Listed>(Listed) {
      using summed = typename measure::summed_by<Listed>::type;
      const auto chosen = measure::with_parameter<summed>(rules.measure.parameter);
      if (pseudocount == 0) made.overlap = tolerance > 0 ? overlap_of(chosen) : bound_of(chosen);
    });
    if (made.overlap.kind != interaction::terms) {
      made.way = method::overlap;
      made.kind = made.overlap.kind;
    } else if (facts.centred_exactly) {
      made.way = method::centred;
      made.kind = facts.centred_features == 1 ? interaction::product : interaction::two_products;
      made.centre = {mass, std::sqrt(mass), std::sqrt(mass), 1 / std::sqrt(mass)};
      if (pseudocount == 0) made.infinite = {facts.logs.p, facts.logs.q};
    }
    made.in_float =
        allows_float && made.way != method::levels && (tolerance == 0 || tolerance >= 1e-5);
    return made;
  }

  KULLBACK_HD int features() const {
    return kind == interaction::two_products || kind == interaction::mixing ||
                   kind == interaction::terms
               ? 2
               : 1;
  }

  /// Calls write(entry, first feature, second feature) for each entry of a row.
  KULLBACK_EITHER_SIDE
  template <class Team, class Write>
  KULLBACK_HD row_figures describe(Team team, side which, const row& given, Write write) const {
    if (way == method::centred) return describe_centred(team, which, given, write);
    const double power = which == side::p ? overlap.p_power : overlap.q_power;
    const double factor = which == side::p ? overlap.p_factor : overlap.q_factor;
    for (std::int64_t at = team.rank(); at < given.size; at += team.size) {
      const double stored = given.masses[at];
      if (way == method::levels) {
        write(at, stored, given.background);
        continue;
      }
      const double feature = math::max(factor * raised(stored, power), least_feature());
      write(at, feature, kind == interaction::mixing ? feature * std::log2(feature) : 0);
    }
    return {{static_cast<double>(given.size)}};
  }

  /// For pairs that share at most this many bins, whose interactions are added in runs and then
  /// in double.
  KULLBACK_HD error_model errors(double shared, double run) const {
    const double unit = in_float ? 0x1p-24 : 0x1p-53;
    const double rate = (kind == interaction::two_products ? 2 : 1) *
                        (unit * (math::min(shared, run) + 8) + 0x1p-53 * shared);
    if (way != method::overlap) return {0, rate + term_error()};
    double constant = 256 * shared * least_feature();
    // The sizes of the p log2(p) add up to an entropy.
    if (kind == interaction::mixing)
      constant += (in_float ? 2.2e-6 : 1.2e-13) + 10 * unit * (std::log2(shared + 1) + 2);
    return {overlap.scale * constant + 0x1p-51 * overlap.whole,
            overlap.scale * (rate + (order > 0 ? term_error() : 0))};
  }

  template <class V>
  KULLBACK_HD estimate<V> by_overlap(error_model model, V interactions) const {
    using namespace math;
    const V error = mul_add(interactions, V(model.rate), V(model.constant));
    return {mul_add(interactions, V(-overlap.scale), V(overlap.whole)),
            select(interactions == V(0), V(0), error)};
  }

  /// q(figure) reads the other rows' figures.
  KULLBACK_EITHER_SIDE
  template <class V, class Figures>
  KULLBACK_HD auto is_infinite(const row_figures& p, Figures q, V shared) const {
    using math::max;
    return shared <
           max(V(infinite.q ? p.of[entry_count] : 0), infinite.p ? V(q(entry_count)) : V(0));
  }

  /// `shared` is the number of shared bins, which matters only if a sum can be infinite.
  KULLBACK_EITHER_SIDE
  template <class V, class Figures>
  KULLBACK_HD estimate<V> by_centring(error_model model, const row_figures& p, Figures q,
                                      V interactions, V shared) const {
    using namespace math;
    V product = interactions, size = abs(interactions);
    for (int at = 0; at < features(); ++at) {
      product = mul_add(V(p.of[feature_total + at]), q(background_feature + at), product);
      product = mul_add(V(p.of[background_feature + at]), q(feature_total + at), product);
    }
    // Beside an empty background, logs have either sign.
    if (infinite.any()) size += min(V(p.of[norm]) * q(peak), V(p.of[peak]) * q(norm));
    V error = mul_add(size, V(model.rate), V(p.of[offset_error] + 0x1p-1000) + q(offset_error));
    error = mul_add(V(p.of[background_error]), q(norm), error);
    error = mul_add(V(p.of[norm]), q(background_error), error);
    const V sum = V(p.of[offset]) + q(offset) - product;
    if (!infinite.any()) return {sum, error};
    const auto clashes = is_infinite(p, q, shared);
    return {select(clashes, V(infinity), sum), select(clashes, V(0), error)};
  }

  /// The result, or NaN where the estimate cannot vouch for it.
  template <class V>
  KULLBACK_HD V result(estimate<V> found) const {
    using namespace math;
    const V allowed = V(0.9 * tolerance);
    if (order == 0)
      return select(found.error <= allowed * found.sum, finish(found.sum), V(not_a_number));
    // With its error known, the sum tells the result far beyond where `finish` gives up.
    const V excess = V(order - 1) * found.sum;
    const auto usable = found.sum > V(0) && excess > V(-1) && excess < V(infinity);
    const V nats = log1p(select(usable, excess, V(0))) * V(1 / (order - 1));
    const auto trusted =
        found.error <= allowed * min(nats, V(1 / abs(order - 1))) * (V(1) + excess);
    return select(found.error == V(0), V(infinity),
                  select(usable && trusted, nats * V(finish.unit), V(not_a_number)));
  }

 private:
  struct centred_entry {
    double offset;
    double features[2];
  };

  /// No feature is smaller, so that the product of two is never 0.
  KULLBACK_HD double least_feature() const { return in_float ? 0x1p-60 : 0x1p-90; }
  /// The relative error of an offset or a feature.
  KULLBACK_HD double term_error() const { return order > 0 ? 1.5e-13 : 3e-14; }

  KULLBACK_HD static double raised(double stored, double power) {
    const double mass = measure::mass_of(stored);
    if (power == 1 || power == 0.5) return power == 1 ? mass : std::sqrt(mass);
    return std::exp(power * (std::log(mass) - measure::times_log_excess(1.0, stored)));
  }

  KULLBACK_HD_OUTLINED centred_entry centred(side which, double stored) const {
    centred_entry made{};
    measure::visit_sum(chosen, [&](auto summed) {
      if constexpr (decltype(summed)::centred_exactly) {
        const auto bin = which == side::p ? summed.template centred<side::p>(stored, centre)
                                          : summed.template centred<side::q>(stored, centre);
        made.offset = bin.offset == measure::unbounded_offset ? math::infinity : bin.offset;
        for (int at = 0; at < summed.centred_features; ++at) made.features[at] = bin.features[at];
      }
    });
    return made;
  }

  KULLBACK_EITHER_SIDE
  template <class Team, class Write>
  KULLBACK_HD row_figures describe_centred(Team team, side which, const row& given,
                                           Write write) const {
    using namespace math;
    const centred_entry rest = centred(which, given.background);
    measure::compensated_sum<double> offsets, totals[2];
    double offset_sizes = 0, feature_sizes = 0, largest = 0;
    // Counts have few distinct masses, so each is worked out once and added up when it is evicted.
    struct known_mass {
      double stored = 0, repeats = 0;
      centred_entry entry = {};
    };
    constexpr int slots = Team::size == 1 ? 16 : 1;
    known_mass known[slots];
    const auto add_up = [&](const known_mass& slot) {
      if (slot.repeats == 0) return;
      offsets.add(slot.repeats * slot.entry.offset);
      offset_sizes += slot.repeats * abs(slot.entry.offset);
      for (int feature = 0; feature < 2; ++feature) {
        totals[feature].add(slot.repeats * slot.entry.features[feature]);
        feature_sizes += slot.repeats * abs(slot.entry.features[feature]);
        largest = max(largest, abs(slot.entry.features[feature]));
      }
    };
    const auto nonzero = [least = least_feature()](double value) {
      return abs(value) < least ? least : value;
    };
    for (std::int64_t at = team.rank(); at < given.size; at += team.size) {
      const double stored = given.masses[at];
      known_mass& slot = known[(fibonacci_hash(to_bits(stored)) >> 60) % slots];
      if (slot.stored != stored) {
        add_up(slot);
        slot = {stored, 0, centred(which, stored)};
        for (int feature = 0; feature < 2; ++feature)
          slot.entry.features[feature] -= rest.features[feature];
      }
      slot.repeats += 1;
      write(at, nonzero(slot.entry.features[0]), nonzero(slot.entry.features[1]));
    }
    for (const known_mass& slot : known) add_up(slot);
    const auto bins = static_cast<double>(rows.bins);
    const auto others = static_cast<double>(rows.bins - given.size);
    const double rest_size = abs(rest.features[0]) + abs(rest.features[1]);
    row_figures made;
    made.of[entry_count] = static_cast<double>(given.size);
    made.of[offset] = team.sum(offsets.value) + others * rest.offset;
    made.of[offset_error] = term_error() * (team.sum(offset_sizes) + others * abs(rest.offset));
    made.of[background_error] = term_error() * rest_size + least_feature();
    made.of[norm] = team.sum(feature_sizes) + bins / 2 * rest_size;
    made.of[peak] = team.max(largest);
    for (int feature = 0; feature < 2; ++feature) {
      made.of[background_feature + feature] = rest.features[feature];
      made.of[feature_total + feature] =
          team.sum(totals[feature].value) + bins / 2 * rest.features[feature];
    }
    // Features too large to multiply: no estimate of this row is trusted or ruled out.
    if (!(made.of[offset_error] < infinity)) made.of[offset] = not_a_number;
    return made;
  }
};

}  // namespace kullback::sparse
