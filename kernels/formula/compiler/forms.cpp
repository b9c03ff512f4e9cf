#include "kernels/formula/compiler/forms.hpp"

#include <algorithm>
#include <bit>

namespace kullback::formula {
namespace {

using op = operation;

/// Higher powers, and constants further from 1, could overflow, and go into the exponent.
constexpr int highest_degree = 8;
constexpr double largest_constant = 1e30;

/// What the outcome does not change comes first, and then what the fewest parameters do.
std::pair<int, dependence> rank_of(dependence depends) {
  return {(depends & on_outcome) != 0 ? std::popcount(depends) : 0,
          (depends & on_outcome) != 0 ? depends : 0};
}

}  // namespace

dependence algebra::dependence_of(const form& of, bool only_varying) const {
  dependence all = 0;
  const auto add = [&](dependence own) {
    all |= !only_varying || (own & on_outcome) != 0 ? own : 0;
  };
  for (const form::factor& each : of.factors) add(make_[each.base].depends);
  for (const form::term& each : of.terms)
    add(make_[each.coefficient].depends | make_[each.times].depends);
  return all;
}

value algebra::log_of_size(value of) {
  const node top = make_[of];
  const auto [a, b, c, d] = top.operands;
  if (top.what == op::exp) return a;
  if (!top.may_be_negative() && top.what == op::add && (make_[a].is(1) || make_[b].is(1)))
    return make_(op::log1p, make_[a].is(1) ? b : a);
  if (!top.may_be_negative() && top.what == op::subtract && make_[a].is(1))
    return make_(op::log1p, make_(op::negate, b));
  const bool hot = top.varies() && top.depends != on_outcome;
  return make_(hot ? op::quick_log : op::log, make_(op::absolute, of));
}

template <class Chosen>
form algebra::in_logarithms(form of, Chosen chosen) {
  std::vector<form::factor> kept;
  for (const form::factor& each : of.factors) {
    if (make_[each.base].is_condition() || !chosen(each)) {
      kept.push_back(each);
      continue;
    }
    if (each.power != 1) landmarks_.add_zero(each.base);
    of.terms.push_back({make_.constant(each.power), log_of_size(each.base)});
    if (!is_unsigned(each))
      kept.push_back({make_(op::power_sign, each.base, make_.constant(1)), 1});
  }
  of.factors = std::move(kept);
  return of;
}

form algebra::product(form a, const form& b) {
  a.terms.insert(a.terms.end(), b.terms.begin(), b.terms.end());
  for (const form::factor& next : b.factors) {
    const auto same = std::ranges::find_if(a.factors, [&](const form::factor& each) {
      return each.base == next.base && (each.power > 0) == (next.power > 0);
    });
    if (same == a.factors.end()) {
      a.factors.push_back(next);
    } else {
      same->power += next.power;
    }
  }
  return whole_power(std::move(a), 1);
}

form algebra::whole_power(form base, int power) {
  for (form::term& each : base.terms)
    each.coefficient = make_(op::multiply, each.coefficient, make_.constant(power));
  int degree = 0;
  for (form::factor& each : base.factors) {
    each.power *= power;
    if (make_[each.base].is_condition()) each.power = std::clamp(each.power, -1, 1);
    degree += std::abs(each.power) * make_[each.base].degree;
  }
  const bool alone = base.factors.size() == 1 && base.factors[0].power == 1;
  return in_logarithms(std::move(base), [&](form::factor each) {
    const node top = make_[each.base];
    const double size = std::abs(top.number);
    if (top.is_constant() && size != 0 && (size > largest_constant || size < 1 / largest_constant))
      return !alone;
    return std::abs(each.power) > highest_degree || (degree > highest_degree && top.degree > 0);
  });
}

form algebra::power(const form& base, const form& exponent) {
  const value y = value_of(exponent);
  const node by = make_[y];
  if (by.is(0)) return {};
  if (by.is_constant() && dependence_of(base) == 0) {
    const double folded = std::pow(make_[value_of(base)].number, by.number);
    if (std::isnormal(folded)) return number(folded);
  }
  if (by.is_constant() && by.whole && std::abs(by.number) <= highest_degree)
    return whole_power(base, static_cast<int>(by.number));
  if (std::abs(by.number) == 0.5 && by.is_constant() && base.terms.empty()) {
    landmarks_.add_kink(value_of(base));
    return {{{make_(op::root, value_of(base)), by.number > 0 ? 1 : -1}}};
  }

  form size = in_logarithms(base, [&](form::factor each) { return is_unsigned(each); });
  for (const form::factor& each : base.factors) {
    if (make_[each.base].varies()) landmarks_.add_zero(each.base);
  }
  const value rest = mantissa_of(size);
  if (!make_[rest].is(1)) size.terms.push_back({make_.constant(1), log_of_size(rest)});
  form result = form_of(make_(op::power_sign, rest, y));
  if (by.varies()) {
    const value log_base = exponent_of(size.terms);
    result.terms = {make_[log_base].varies()
                        ? form::term{make_.constant(1), make_(op::times_log, y, log_base)}
                        : form::term{log_base, y}};
    return result;
  }
  for (const form::term& each : size.terms)
    result.terms.push_back({make_(op::times_log, each.coefficient, y), each.times});
  return result;
}

form::term algebra::as_term(const form& of) {
  form steady, rest{{}, of.terms};
  for (const form::factor& each : of.factors)
    (make_[each.base].varies() ? rest : steady).factors.push_back(each);
  return {mantissa_of(steady), value_of(rest)};
}

value algebra::mantissa_of(const form& of) {
  const value one = make_.constant(1);
  struct fraction {
    value above, below;
  };
  std::map<std::pair<int, dependence>, fraction> groups;
  std::vector<value> conditions;
  for (const auto& [base, power] : of.factors) {
    if (make_[base].is_condition() && power > 0) {
      conditions.push_back(base);
      continue;
    }
    if (power != 1) landmarks_.add_zero(base);
    value raised = one, square = base;
    for (int left = std::abs(power); left > 0; left /= 2) {
      if (left % 2 == 1) raised = make_(op::multiply, raised, square);
      if (left > 1) square = make_(op::square, square);
    }
    fraction& group =
        groups.try_emplace(rank_of(make_[base].depends), fraction{one, one}).first->second;
    value& side = power > 0 ? group.above : group.below;
    side = make_(op::multiply, side, raised);
  }
  // A division moves out of the inner loop as a reciprocal, except that x / n must be 1 at n.
  const bool exact = (dependence_of({of.factors}, true) & on_parameters) == 0;
  fraction all{one, one};
  for (const auto& [rank, group] : groups) {
    const bool hoisted = !exact && rank.first < 2;
    all = {make_(op::multiply, all.above,
                 hoisted ? make_(op::divide, group.above, group.below) : group.above),
           hoisted ? all.below : make_(op::multiply, all.below, group.below)};
  }
  value result = make_(op::divide, all.above, all.below);
  // A condition that fails gives 0, whatever it multiplies.
  for (const value condition : conditions)
    result = result == one ? condition : make_(op::pick, condition, result, make_.constant(0));
  return result;
}

void algebra::pair_gammas(std::vector<form::term>& terms) {
  const auto argument_of = [&](const form::term& each) {
    const node top = make_[each.times];
    return top.what == op::log_gamma && top.varies() ? as_line(make_, top.operands[0])
                                                     : std::nullopt;
  };
  for (form::term& first : terms) {
    for (form::term& second : terms) {
      const auto a = argument_of(first), b = argument_of(second);
      if (!a || !b || a->slope != b->slope ||
          make_(op::negate, first.coefficient) != second.coefficient)
        continue;
      first.times = make_(op::log_gamma_ratio, make_[second.times].operands[0],
                          make_(op::subtract, a->offset, b->offset));
      second = {make_.constant(0), make_.constant(0)};
    }
  }
}

std::vector<form::term> algebra::merged(const std::vector<form::term>& terms) {
  std::map<value, value> coefficients;
  for (const auto& [coefficient, times] : terms) {
    const auto [place, added] = coefficients.try_emplace(times, coefficient);
    if (!added) place->second = make_(op::add, place->second, coefficient);
  }
  std::vector<form::term> result;
  for (const auto& [times, coefficient] : coefficients) {
    if (!make_[coefficient].is(0)) result.push_back({coefficient, times});
  }
  return result;
}

form algebra::logarithmic(const form& of) {
  form result = in_logarithms(of, [&](form::factor each) { return is_unsigned(each); });
  result.terms = merged(result.terms);
  return result;
}

value algebra::exponent_of(std::vector<form::term> terms) {
  terms = merged(terms);
  if (for_tails_) pair_gammas(terms);

  std::map<std::pair<int, dependence>, value> groups;
  const value zero = make_.constant(0);
  for (const auto& [coefficient, times] : terms) {
    if (coefficient == zero) continue;
    const value term = make_(op::times_log, coefficient, times);
    if (!make_[term].varies() && make_[term].depends != 0) constant_terms.insert(term);
    value& group = groups.try_emplace(rank_of(make_[term].depends), zero).first->second;
    group = make_(op::add, group, term);
  }
  // The constant joins the first term that the candidate changes anyway.
  std::vector<value> order;
  order.reserve(groups.size());
  for (const auto& [rank, group] : groups) order.push_back(group);
  if (order.size() > 2 && !make_[order[0]].varies())
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  value total = zero;
  for (const value group : order) total = make_(op::add, total, group);
  return total;
}

scaled_value algebra::scaled(form of) {
  const bool has_exponent = !of.terms.empty();
  of = in_logarithms(std::move(of), [&](form::factor each) {
    return has_exponent && !make_[each.base].varies() && is_unsigned(each);
  });
  return {mantissa_of(of), exponent_of(of.terms)};
}

value algebra::value_of(const form& of) {
  const value mantissa = mantissa_of(of);
  if (of.terms.empty()) return mantissa;
  const value whole = make_(op::multiply, mantissa, make_(op::exp, exponent_of(of.terms)));
  return make_[mantissa].varies() || make_[mantissa].is_condition() ||
                 make_[mantissa].what == op::pick
             ? make_(op::pick, mantissa, whole, make_.constant(0))
             : whole;
}

value algebra::log_of(const form& of) {
  const form rest = logarithmic(of);
  const value mantissa = mantissa_of(rest), logs = exponent_of(rest.terms);
  return make_(op::pick, mantissa, make_(op::add, make_(op::log, mantissa), logs),
               make_.constant(-math::infinity));
}

form algebra::sum(const form& a, const form& b) {
  const auto absorbs = [&](const form& own, const form& other) {
    return own.terms.empty() && (other.terms.empty() || (varies(own) && !varies(other)));
  };
  if (absorbs(a, b) || absorbs(b, a)) {
    const value left = value_of(a), right = value_of(b), total = make_(op::add, left, right);
    landmarks_.add_zero(total);
    if (make_[left].varies() && make_[right].varies()) {
      for (const value term : {left, right}) landmarks_.add_term(term, make_.constant(0));
    }
    return form_of(total);
  }

  scaled_value parts[] = {scaled(a), scaled(b)};
  if (make_[parts[0].mantissa].is(0) || make_[parts[1].mantissa].is(0))
    return make_[parts[0].mantissa].is(0) ? b : a;
  for (auto& [mantissa, exponent] : parts) {
    landmarks_.add_term(mantissa, exponent);
    exponent = make_(op::pick, mantissa, exponent, make_.constant(-math::infinity));
  }
  const value gap = make_(op::subtract, parts[0].exponent, parts[1].exponent);
  const node left = make_[parts[0].mantissa], right = make_[parts[1].mantissa];
  form result = exp_of(make_(op::greater, parts[0].exponent, parts[1].exponent));
  if (left.is_constant() && right.is(-left.number)) {
    landmarks_.add_zero(gap);
    return product(product(result, form_of(parts[0].mantissa)),
                   form_of(make_(op::blend_opposites, gap)));
  }
  return product(result, form_of(make_(op::blend, parts[0].mantissa, parts[1].mantissa, gap)));
}

form algebra::absolute(form a) {
  for (form::factor& each : a.factors) {
    if (is_unsigned(each)) continue;
    landmarks_.add_kink(each.base);
    each.base = make_(op::absolute, each.base);
  }
  return a;
}

form algebra::where(value condition, const form& yes, const form& no) {
  if (make_[condition].is_constant()) return make_[condition].is(0) ? no : yes;
  if (yes.terms.empty() && no.terms.empty())
    return form_of(make_(op::pick, condition, mantissa_of(yes), mantissa_of(no)));
  const scaled_value a = scaled(yes), b = scaled(no);
  // Where the other is 0 the exponent is not read.
  const value exponent = make_[a.mantissa].is(0) ? b.exponent
                         : make_[b.mantissa].is(0)
                             ? a.exponent
                             : make_(op::pick, condition, a.exponent, b.exponent);
  return product(form_of(make_(op::pick, condition, a.mantissa, b.mantissa)), exp_of(exponent));
}

form algebra::extreme(bool greater, const form& a, const form& b) {
  const value lead = mantissa_of(sum(a, negated(b)));
  landmarks_.add_kink(make_(op::subtract, value_of(a), value_of(b)));
  if (a.terms.empty() && b.terms.empty())
    return form_of(make_(greater ? op::greater : op::lesser, value_of(a), value_of(b)));
  const value behind = make_(op::less, lead, make_.constant(0));
  return greater ? where(behind, b, a) : where(behind, a, b);
}

form algebra::gamma(value of) {
  const node top = make_[of];
  if (top.is_constant() && top.number > 0 && top.number < 20)
    return number(std::tgamma(top.number));
  return product(form_of(make_(op::gamma_sign, of)), exp_of(make_(op::log_gamma, of)));
}

}  // namespace kullback::formula
