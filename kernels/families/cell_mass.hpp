#pragma once

#include "kernels/families/pdf_walk.hpp"

// A model's mass in the cell [lower, upper), in logarithms. A discrete cell has whole edges.

namespace kullback::family {

/// Adds numbers that are given by their logarithms.
template <class V>
class log_accumulator {
 public:
  KULLBACK_HD void add(V term) {
    const V ratio = exp(-abs(term - peak_));
    sum_ = select(term > peak_, mul_add(sum_, ratio, V(1)), sum_ + ratio);
    peak_ = max(peak_, term);
  }
  KULLBACK_HD V log_total() const { return peak_ + quick_log(sum_); }

 private:
  V peak_ = -std::numeric_limits<double>::max(), sum_ = 0;  // The total is sum * exp(peak).
};

/// A cell of up to this many outcomes is summed in less time than a tail takes.
template <class Family>
inline constexpr double quickly_summed = has_recurrence<Family> ? 256 : 24;

template <class Family, class V>
KULLBACK_HD_OUTLINED V mass_by_terms(double first, double end, candidate_of<Family, V> model) {
  pdf_walk<Family, V> walk;
  log_accumulator<V> total;
  for (double k = first; k < end; ++k) total.add(walk.pdf({k, log(k)}, model).log);
  return total.log_total();
}

/// For a cell that is `quickly_summed`. Masses as multiples of the first need no logarithm.
template <class Family, class V>
KULLBACK_HD_OUTLINED V short_cell_mass(double lower, double end, candidate_of<Family, V> model) {
  constexpr outcomes support = Family::support;
  const double first = max(lower, support.ends.lower);
  end = min(end, support.end());
  if constexpr (has_recurrence<Family>) {
    if (first >= end) return -infinity;
    V multiple = 1, least = 1, sum = 1;
    for (double k = first + 1; k < end; ++k) {
      multiple *= Family::recurrence::ratio(k - 1, model) * (1 / k);
      least = min(least, multiple);
      sum += multiple;
    }
    const V mass = Family::log_pdf({first, log(first)}, model) + quick_log(sum);
    const auto ordinary = least > 1e-290 && abs(mass) < infinity;
    if (all(ordinary)) return mass;
    return select(ordinary, mass, mass_by_terms<Family, V>(first, end, model));
  }
  return mass_by_terms<Family, V>(first, end, model);
}

/// Three-point Gaussian quadrature, or its analogue for a sum. Keeps `otherwise` where the density
/// varies too much for that. On positive numbers it runs over log x, where a tiny shape leaves the
/// density flat across wide cells.
template <class Family, class V>
KULLBACK_HD_OUTLINED V narrow_mass(double lower, double upper, origin from,
                                   candidate_of<Family, V> model, V otherwise) {
  constexpr bool discrete = Family::support.discrete;
  constexpr bool in_logs = Family::support.in_logarithms();
  const double width = in_logs ? log_quotient(upper, lower) : upper - lower;
  const double grain = discrete ? 1 / (width * width) : 0;
  const double centre =
      in_logs ? sqrt(lower) * sqrt(upper) : lower + (discrete ? width - 1 : width) / 2;
  const double square = (3 - 7 * grain) / 20;
  const double side_weight = (1 - grain) / (24 * square);
  const V middle = pdf_walk<Family, V>().pdf(from.place(centre), model).log;
  V sum = 1 - 2 * side_weight, variation = 0;
  for (double side = -1; side < 2; side += 2) {
    const double offset = side * width * sqrt(square);
    const outcome at = from.place(in_logs ? centre * exp(offset) : centre + offset);
    const V change = pdf_walk<Family, V>().pdf(at, model).log - middle + (in_logs ? offset : 0);
    sum += side_weight * exp(change);
    variation += abs(change);
  }
  const double log_width = log(width) + (in_logs ? log(centre) : 0);
  return select(variation < 0.02, middle + log(sum) + log_width, otherwise);
}

/// Walks cells in rising order, and keeps the tails at the edge that two of them share.
template <class Family, class V>
class mass_walk {
 public:
  KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from,
                         const candidate_of<Family, V>& model) {
    if constexpr (Family::support.discrete) {
      if (upper.x - lower.x <= quickly_summed<Family>)
        return short_cell_mass<Family, V>(lower.x, upper.x, model);
    }
    const log_tails<V> start = lower.x == edge_ ? tails_ : tails_afresh(lower, model);
    if (upper.x >= Family::support.end()) return start.above;
    edge_ = upper.x;
    tails_ = tails_at(upper, model);
    if (lower.x <= Family::support.ends.lower) return tails_.below;

    // Subtract within the smaller tail, and not at all where even that would cancel.
    const auto upper_tail = start.above < tails_.below;
    const V whole = select(upper_tail, start.above, tails_.below);
    const V part = select(upper_tail, tails_.above, start.below);
    V mass = select(whole == -infinity, whole, whole + log_complement(part - whole));
    if (const auto narrow = whole - part < 0x1p-9; any(narrow)) {
      // A family may have wide cells of little mass, far from both of its tails.
      if constexpr (has_central_mass<Family>)
        mass = select(narrow && whole > -1, Family::central_mass(lower, upper, model), mass);
      mass = select(narrow, narrow_mass<Family, V>(lower.x, upper.x, from, model, mass), mass);
    }
    return mass;
  }

 private:
  KULLBACK_HD_MEDIUM static log_tails<V> tails_at(outcome edge, candidate_of<Family, V> model) {
    constexpr outcomes support = Family::support;
    if (edge.x <= support.ends.lower) return {V(-infinity), V(0)};
    if (edge.x >= support.end()) return {V(0), V(-infinity)};
    if constexpr (has_tails<Family>) {
      return Family::tails(edge, model);
    } else {
      return from_above(Family::log_survival(edge, model));
    }
  }

  KULLBACK_HD_OUTLINED static log_tails<V> tails_afresh(outcome edge,
                                                        candidate_of<Family, V> model) {
    return tails_at(edge, model);
  }

  double edge_ = not_a_number;
  log_tails<V> tails_{V(0), V(0)};
};

template <class Family, class V>
KULLBACK_HD_OUTLINED V log_mass_of(outcome lower, outcome upper, origin from,
                                   candidate_of<Family, V> model) {
  if constexpr (has_own_walk<Family>) {
    return typename Family::template walk<V>().log_mass(lower, upper, from, model);
  } else {
    return mass_walk<Family, V>().log_mass(lower, upper, from, model);
  }
}

template <class Family, class V>
KULLBACK_HD V log_survival_at(outcome edge, const candidate_of<Family, V>& model) {
  constexpr outcomes support = Family::support;
  if (edge.x <= support.ends.lower) return 0;
  return edge.x >= support.end() ? V(-infinity) : Family::log_survival(edge, model);
}

/// The same walk in half the work, where the log of the upper tail keeps its digits near 0 too.
template <class Family, class V>
class log_survival_walk {
 public:
  KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from,
                         const candidate_of<Family, V>& model) {
    const V start = lower.x == edge_ ? above_ : log_survival_at<Family, V>(lower, model);
    if (upper.x >= Family::support.end()) return start;
    edge_ = upper.x;
    above_ = log_survival_at<Family, V>(upper, model);
    const V mass = start + log_complement(above_ - start);
    const auto distinct = above_ < mul_add(start, V(1 + 0x1p-9), V(-1e-290));
    return all(distinct)
               ? mass
               : select(distinct, mass, log_mass_of<Family, V>(lower, upper, from, model));
  }

 private:
  double edge_ = not_a_number;
  V above_ = 0;
};

/// Masses as plain differences of the upper tail, in a fraction of the work. Each is right only to
/// about 1e-16 of the whole, but they are never negative and their errors cancel from cell to cell.
template <class Family, class V>
class difference_walk {
 public:
  /// The upper tail at an edge, or its logarithm. A CPU overlaps more if it takes these first.
  KULLBACK_HD static V tail_at(outcome edge, const candidate_of<Family, V>& model) {
    if constexpr (has_survival<Family>) {
      constexpr outcomes support = Family::support;
      if (support.ends.has_lower() && edge.x <= support.ends.lower) return 1;
      return support.ends.has_upper() && edge.x >= support.end() ? V(0)
                                                                 : Family::survival(edge, model);
    } else {
      return log_survival_at<Family, V>(edge, model);
    }
  }

  /// That at the upper edge of each cell.
  template <int most, class Cell>
  KULLBACK_HD static void tails_at(const Cell* cells, int count,
                                   const candidate_of<Family, V>& model, V* tails) {
    if constexpr (traits<V>::lanes > 1 && has_power_hazard<Family>) {
      // Along a row of a grid the candidates have one shape, and a lane can take an edge instead.
      const double log_scale = first_lane(model.log_scale);
      const V apart = model.shape * (log_scale - model.log_scale);
      if (is_uniform(model.shape) && all(abs(apart) < 30)) {
        double hazards[most];
        for (int i = 0; i < most; ++i) hazards[i] = cells[min(i, count - 1)].upper.log_x;
        for (int i = 0; i < count; i += V::lanes) {
          const V log_hazard = model.shape * (V::load(hazards + i) - log_scale);
          exp_to_normal(min(max(log_hazard, V(-100)), V(100))).store(hazards + i);
        }
        const V factor = -exp_to_normal(apart);
        for (int i = 0; i < count; ++i) tails[i] = factor * hazards[i];
        return;
      }
    }
    for (int i = 0; i < count; ++i) tails[i] = tail_at(cells[i].upper, model);
  }

  /// A negligible addition keeps the mass above 0, whose logarithm is slow.
  KULLBACK_HD V mass(outcome lower, outcome upper, V upper_tail,
                     const candidate_of<Family, V>& model) {
    const V start = lower.x == edge_ ? above_ : value_of(tail_at(lower, model));
    edge_ = upper.x;
    above_ = min(start, upper_tail);
    return start - above_ + 1e-260;
  }

  KULLBACK_HD static V value_of(V tail) {
    return has_survival<Family> ? tail : from_log(tail).value;
  }

 private:
  double edge_ = not_a_number;
  V above_ = 0;
};

/// The quickest walk that keeps each mass to a relative accuracy.
template <class Family, class V>
KULLBACK_HD auto cell_walk() {
  if constexpr (has_own_walk<Family>) {
    return typename Family::template walk<V>();
  } else if constexpr (has_log_survival<Family>) {
    return log_survival_walk<Family, V>();
  } else {
    return mass_walk<Family, V>();
  }
}

}  // namespace kullback::family
