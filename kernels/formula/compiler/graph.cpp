#include "kernels/formula/compiler/graph.hpp"

#include <algorithm>

#include "kernels/formula/numerics/operations.hpp"
#include "kullback/error.hpp"

namespace kullback::formula {
namespace {

using enum operation;
using math::infinity;

constexpr int most_nodes = 20000;

double evaluate(operation what, double a, double b = 0, double c = 0, double d = 0) {
  switch (what) {
#define KULLBACK_CASE(name, operands, cost) \
  case name:                                \
    return operations::name<double>(KULLBACK_FIRST_##operands(a, b, c, d));
    KULLBACK_FORMULA_OPERATIONS(KULLBACK_CASE)
#undef KULLBACK_CASE
    default:
      return math::not_a_number;
  }
}

range product_of(range a, range b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [lower, upper] = std::minmax({times(a.lower, b.lower), times(a.lower, b.upper),
                                           times(a.upper, b.lower), times(a.upper, b.upper)});
  return {lower, upper};
}

range size_of(range a) { return {std::max({a.lower, -a.upper, 0.}), std::max(-a.lower, a.upper)}; }

}  // namespace

value graph::intern(const node& made) {
  const auto [place, added] =
      known_.try_emplace({made.what, made.operands, math::to_bits(made.number)}, size());
  if (added) nodes_.push_back(made);
  if (size() > most_nodes) throw invalid_input("the formula takes too many steps to evaluate");
  return place->second;
}

value graph::constant(double number) {
  number = number == 0 ? 0 : number;
  node made{.what = operation::constant, .number = number, .whole = number == std::floor(number)};
  if (!std::isnan(number)) made.bounds = {number, number};
  made.may_be_log_of_zero = std::isinf(number);
  return intern(made);
}

value graph::parameter(int position, const family::domain& domain) {
  return intern({.what = operation::parameter,
                 .number = static_cast<double>(position),
                 .depends = 1U << position,
                 .bounds = {std::nextafter(domain.lower, infinity),
                            std::nextafter(domain.upper, -infinity)}});
}

value graph::outcome(range bounds, bool whole) {
  return intern(
      {operation::outcome, {}, static_cast<double>(size()), on_outcome, bounds, whole, false, 1});
}

std::optional<value> graph::simplified(operation what, const std::array<value, 4>& operands) {
  const auto [first, second, third, fourth] = operands;
  const node a = nodes_[first], b = nodes_[second];
  graph& make = *this;
  switch (what) {
    case add:
      if (a.is(0) || b.is(0)) return a.is(0) ? second : first;
      if (b.what == negate) return make(subtract, first, b.operands[0]);
      if (a.what == negate) return make(subtract, second, a.operands[0]);
      break;
    case subtract:
      if (a.is(0) || b.is(0)) return b.is(0) ? first : make(negate, second);
      break;
    case times_log:
      if (!(a.may_be_log_of_zero && b.may_be_zero()) && !(b.may_be_log_of_zero && a.may_be_zero()))
        return make(multiply, first, second);
      break;
    case multiply:
      if (a.is(1) || b.is(1)) return a.is(1) ? second : first;
      if (a.is(-1) || b.is(-1)) return make(negate, a.is(-1) ? second : first);
      if (first == second) return make(square, first);
      break;
    case divide:
      if (b.is(1)) return first;
      break;
    case negate:
      if (a.what == negate) return a.operands[0];
      break;
    case absolute:
      if (!a.may_be_negative()) return first;
      break;
    case round_down:
      if (a.whole) return first;
      break;
    case greater:
      if (a.bounds.lower >= b.bounds.upper && b.is_constant()) return first;
      break;
    case less:
      if (a.bounds.upper < b.bounds.lower) return constant(1);
      break;
    case less_equal:
      if (a.bounds.upper <= b.bounds.lower) return constant(1);
      break;
    case equal:
      if (first == second) return constant(1);
      break;
    case pick:
      if (a.is(0)) return third;
      if (!a.may_be_zero() || second == third) return second;
      break;
    case gamma_sign:
    case power_sign:
      if (!a.may_be_negative()) return constant(1);
      break;
    default:
      break;
  }
  return {};
}

range graph::bounds_of(operation what, const std::array<value, 4>& operands) const {
  const range a = nodes_[operands[0]].bounds, b = nodes_[operands[1]].bounds,
              c = nodes_[operands[2]].bounds;
  const auto rising_from = [&](double least) {
    return range{evaluate(what, std::max(a.lower, least)),
                 evaluate(what, std::max(a.upper, least))};
  };
  switch (what) {
    case add:
      return {a.lower + b.lower, a.upper + b.upper};
    case subtract:
      return {a.lower - b.upper, a.upper - b.lower};
    case multiply:
    case times_log:
      return product_of(a, b);
    case divide:
      if (b.lower >= 0) return product_of(a, {1 / b.upper, 1 / std::abs(b.lower)});
      return b.upper <= 0 ? product_of(a, {-1 / std::abs(b.upper), 1 / b.lower}) : node{}.bounds;
    case negate:
      return {-a.upper, -a.lower};
    case square:
      return product_of(size_of(a), size_of(a));
    case absolute:
      return size_of(a);
    case root:
    case log:
    case quick_log:
      return rising_from(0);
    case log1p:
      return rising_from(-1);
    case round_down:
    case exp:
    case expm1:
    case atan:
    case tanh:
    case erf:
      return rising_from(-infinity);
    case lesser:
    case greater:
      return {evaluate(what, a.lower, b.lower), evaluate(what, a.upper, b.upper)};
    case less:
    case less_equal:
    case equal:
      return {0, 1};
    case pick:
      // A NaN stays one whatever is made of it.
      if (std::isnan(nodes_[operands[2]].number)) return b;
      return {std::min(b.lower, c.lower), std::max(b.upper, c.upper)};
    case sin:
    case cos:
    case gamma_sign:
    case power_sign:
      return {-1, 1};
    case blend_opposites:
      return {a.lower >= 0 ? 0. : -1., 1};
    case scaled_erfc:
      return {1e-310, 2};
    case blend:
      return {a.lower >= 0 && b.lower >= 0 ? std::min(a.lower, b.lower) : -infinity, infinity};
    default:
      return node{}.bounds;
  }
}

value graph::operator()(operation what, value a, value b, value c, value d) {
  if ((what == add || what == multiply) && b < a) std::swap(a, b);
  node made{what, {a, b, c, d}};
  const std::span operands = std::span(made.operands).first(facts_of(what).operands);
  const auto each = [&](auto holds) {
    return std::ranges::all_of(operands, [&](value operand) { return holds(nodes_[operand]); });
  };
  if (each([](const node& operand) { return operand.is_constant(); })) {
    return constant(
        evaluate(what, nodes_[a].number, nodes_[b].number, nodes_[c].number, nodes_[d].number));
  }
  if (const auto simpler = simplified(what, made.operands)) return *simpler;

  const range bounds = bounds_of(what, made.operands);
  made.bounds = {std::isnan(bounds.lower) ? -infinity : bounds.lower,
                 std::isnan(bounds.upper) ? infinity : bounds.upper};
  const bool arithmetic = what <= absolute, extreme = what == lesser || what == greater;
  for (const value operand : operands) {
    const node& from = nodes_[operand];
    made.depends |= from.depends;
    if (!arithmetic && !extreme && what != pick && what != blend && what != times_log) continue;
    made.may_be_log_of_zero |= from.may_be_log_of_zero;
    made.degree = what == multiply ? made.degree + from.degree
                                   : std::max(made.degree, from.degree * (what == square ? 2 : 1));
  }
  made.degree = std::min(made.degree, 100);
  made.whole = what == round_down || made.is_condition() ||
               (((arithmetic && what != divide) || extreme) &&
                each([](const node& from) { return from.whole; }));
  if (what == log || what == quick_log || what == log1p)
    made.may_be_log_of_zero = bounds.lower == -infinity;
  if (what == log_gamma) made.may_be_log_of_zero = nodes_[a].bounds.lower <= 0;
  if (what >= log_zeta || what == log_gamma_ratio) made.may_be_log_of_zero = true;
  return intern(made);
}

}  // namespace kullback::formula
