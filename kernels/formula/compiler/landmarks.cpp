#include "kernels/formula/compiler/landmarks.hpp"

namespace kullback::formula {

using enum operation;

std::optional<line> as_line(graph& make, value of) {
  const node top = make[of];
  const value zero = make.constant(0);
  if (!top.varies()) return line{zero, of};
  if (top.what == outcome) return line{make.constant(1), zero};
  if (top.what > divide && top.what != negate) return {};
  const value left = top.operands[0], right = top.operands[1];
  if ((top.what == multiply && make[left].varies() && make[right].varies()) ||
      (top.what == divide && make[right].varies()))
    return {};
  const auto a = as_line(make, left);
  if (!a) return {};
  if (top.what == negate) return line{make(negate, a->slope), make(negate, a->offset)};
  const auto b = as_line(make, right);
  if (!b) return {};
  if (top.what == add || top.what == subtract)
    return line{make(top.what, a->slope, b->slope), make(top.what, a->offset, b->offset)};
  const line scaled = make[left].varies() ? *a : *b;
  const value by = make[left].varies() ? right : left;
  return line{make(top.what, scaled.slope, by),
              scaled.offset == zero ? zero : make(top.what, scaled.offset, by)};
}

/// Undoes one operation after another, which works where x occurs once or in a straight line.
bool landmark_finder::solve(value of, value target, int branches_left, std::vector<value>& found) {
  graph& make = make_;
  const node top = make[of], wanted = make[target];
  if (wanted.bounds.upper < top.bounds.lower || wanted.bounds.lower > top.bounds.upper) return true;
  if (top.what == outcome) {
    found.push_back(target);
    return true;
  }
  const auto then = [&](value inner, value next) {
    return solve(inner, next, branches_left, found);
  };
  const auto either_sign = [&](value size) {
    return branches_left > 0 && solve(top.operands[0], size, branches_left - 1, found) &&
           solve(top.operands[0], make(negate, size), branches_left - 1, found);
  };
  const value a = top.operands[0], b = top.operands[1];
  const bool binary = facts_of(top.what).operands == 2, in_left = make[a].varies();
  if (binary && in_left && make[b].varies()) {
    if (top.what == multiply && wanted.is(0)) return then(a, target) && then(b, target);
    const auto straight = as_line(make, of);
    if (straight)
      found.push_back(make(divide, make(subtract, target, straight->offset), straight->slope));
    return straight.has_value();
  }
  const value inner = in_left ? a : b, other = in_left ? b : a;
  switch (top.what) {
    case add:
      return then(inner, make(subtract, target, other));
    case subtract:
      return then(inner, in_left ? make(add, target, b) : make(subtract, a, target));
    case multiply:
    case times_log:
      return then(inner, wanted.is(0) ? target : make(divide, target, other));
    case divide:
      if (wanted.is(0)) return !in_left || then(a, target);
      return then(inner, in_left ? make(multiply, target, b) : make(divide, a, target));
    case negate:
      return then(a, make(negate, target));
    case square:
      return either_sign(make(root, target));
    case absolute:
      return either_sign(target);
    case root:
      return then(a, make(square, target));
    case exp:
      return wanted.is(0) || then(a, make(log, target));
    case log:
    case quick_log:
      return then(a, make(exp, target));
    case log1p:
      return then(a, make(expm1, target));
    case expm1:
      return then(a, make(log1p, target));
    case tanh:
    case atan:
    case erf:
      return wanted.is(0) && then(a, target);
    default:
      return false;
  }
}

bool landmark_finder::add_solutions(value of, double target) {
  std::vector<value> found;
  if (make_[of].varies() && !solve(of, make_.constant(target), 2, found)) return false;
  for (const value at : found) {
    const node place = make_[at];
    if (place.bounds.upper >= support_.lower && place.bounds.lower <= support_.upper &&
        !std::isinf(place.number) && !std::isnan(place.number))
      roots.insert(at);
  }
  return true;
}

bool landmark_finder::add_zero(value of) { return add_solutions(of, 0); }

void landmark_finder::add_kink(value of) {
  const node top = make_[of];
  if (!top.varies() || !top.may_be_zero()) return;
  is_smooth = is_smooth && !(top.bounds.lower < 0 && top.bounds.upper > 0);
  has_kinks |= (top.depends & on_parameters) != 0;
  if (!add_zero(of)) zeros.insert(of);
}

bool landmark_finder::is_polynomial(value of) const {
  const node top = make_[of];
  if (!top.varies() || top.what == outcome) return true;
  if (top.what > square || (top.what == divide && make_[top.operands[1]].varies()) ||
      top.degree > 16)
    return false;
  return is_polynomial(top.operands[0]) &&
         (facts_of(top.what).operands == 1 || is_polynomial(top.operands[1]));
}

void landmark_finder::add_term(value mantissa, value exponent) {
  const node power = make_[exponent];
  if (!is_polynomial(mantissa)) moving_terms.insert(power.varies() ? exponent : mantissa);
  if (!power.varies() || as_line(make_, exponent)) {
    // A power of x times an exponential has a peak of its own.
    if (!power.varies() || !make_[mantissa].varies()) return;
    moving_terms.insert(exponent);
    add_solutions(exponent, -4);
    return;
  }
  if (make_[mantissa].varies()) moving_terms.insert(exponent);
  // Where x occurs once, a peak lies at the zero of a square or the like, which is known already.
  value inner = exponent;
  while (make_[inner].what != outcome) {
    const value here = inner;
    const node top = make_[here];
    int varying = 0;
    for (int i = 0; i < facts_of(top.what).operands; ++i) {
      if (make_[top.operands[i]].varies()) ++varying, inner = top.operands[i];
    }
    if (varying > 1 || top.what == sin || top.what == cos || top.what >= log_gamma) {
      summits.insert(exponent);
      moving_terms.insert(exponent);
      return;
    }
    if (top.what == square || top.what == absolute) moving_terms.insert(exponent);
    // A mantissa may be 0 there, so the flanks are landmarks too.
    if (top.what == multiply && make_[inner].what == square && make_[mantissa].varies())
      add_solutions(here, -2);
  }
}

}  // namespace kullback::formula
